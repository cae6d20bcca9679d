// libzip, loaded on first use. It brings OpenSSL with it, and only sources in archives need it.
#pragma once

#include <dlfcn.h>
#include <zip.h>

#include "base/error.h"

namespace jitsight::program {

class Libzip {
  // Debian 12 and Ubuntu 24.04 give the same interface an older number.
  static void* load() {
    void* library = ::dlopen("libzip.so.5", RTLD_NOW);
    return library ? library : ::dlopen("libzip.so.4", RTLD_NOW);
  }

  template <typename Function>
  Function* find(const char* name) {
    void* found = library_ ? ::dlsym(library_, name) : nullptr;
    if (found) return reinterpret_cast<Function*>(found);
    throw Error(
        "reading sources from a jar or zip file needs libzip.so.5 or libzip.so.4, and neither can "
        "be loaded. Install libzip, or unpack the file and name its folder.");
  }

  void* library_ = load();

 public:
  // Throws if the library is not installed.
  static const Libzip& get() {
    static const Libzip instance;
    return instance;
  }

#define JITSIGHT_FIND(name) decltype(&zip_##name) name = find<decltype(zip_##name)>("zip_" #name)
  JITSIGHT_FIND(open);
  JITSIGHT_FIND(discard);
  JITSIGHT_FIND(get_num_entries);
  JITSIGHT_FIND(get_name);
  JITSIGHT_FIND(strerror);
  JITSIGHT_FIND(fopen);
  JITSIGHT_FIND(fread);
  JITSIGHT_FIND(fclose);
  JITSIGHT_FIND(file_strerror);
  JITSIGHT_FIND(error_init_with_code);
  JITSIGHT_FIND(error_strerror);
  JITSIGHT_FIND(error_fini);
#undef JITSIGHT_FIND
};

}  // namespace jitsight::program
