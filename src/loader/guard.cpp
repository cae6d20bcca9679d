// What `record -- COMMAND` names in LD_PRELOAD. Two kinds of JVM end at once if their options name
// an agent, before any of its code runs: a 32-bit one, and one that is to dump a class archive. So
// in the JDK's launchers this library takes the agent out of their environment again. In any other
// process it does nothing, and it replaces no function.
#include "loader/tell_command.h"

extern "C" [[gnu::weak, gnu::visibility("default")]] int JLI_Launch();

// AddressSanitizer would refuse to run after a preloaded library.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" [[gnu::visibility("default")]] const char* __asan_default_options() {
  return "verify_asan_link_order=0";
}

namespace {

// HotSpot: check_cds_dump, share/prims/jvmtiAgent.cpp.
constexpr const char* dump_options[] = {"-XX:ArchiveClassesAtExit=",
                                        "-XX:+AutoCreateSharedArchive",
                                        "-XX:+RecordDynamicDumpInfo",
                                        "-XX:+DumpSharedSpaces",
                                        "-Xshare:dump",
                                        "-XX:AOTMode=create"};
constexpr const char* option_files[] = {"@", "-XX:VMOptionsFile=", "-XX:Flags="};

// What follows `prefix`, or null.
const char* after(const char* word, const char* prefix) {
  return strncmp(word, prefix, strlen(prefix)) == 0 ? word + strlen(prefix) : nullptr;
}

// Looks through a JVM's options, and through the files that they name.
class DumpSearch {
 public:
  enum class Syntax { command_line, options, flags };

  explicit DumpSearch(Syntax syntax, int depth = 0) : syntax_(syntax), depth_(depth) {}

  const char* in_text(const char* text) {
    for (; text && *text; ++text) take(*text);
    end_word();
    return found_;
  }

  const char* in_file(const char* path) {
    constexpr int without_blocking = 04000;
    const int fd = open(path, without_blocking);
    char bytes[4096];
    for (long count = 0; !found_ && (count = read(fd, bytes, sizeof bytes)) > 0;) {
      for (long i = 0; i < count; ++i) take(bytes[i]);
    }
    close(fd);
    return in_text(nullptr);
  }

 private:
  void take(char c) {
    if (syntax_ == Syntax::command_line) return c == '\0' ? end_word() : add(c);
    if (c == '\n' || c == '\r') quote_ = 0, in_comment_ = false;
    if (in_comment_ || (in_comment_ = c == '#' && length_ == 0 && !quote_)) return;
    if (quote_ ? c == quote_ : c == '"' || c == '\'') return void(quote_ = quote_ ? '\0' : c);
    !quote_&& c >= 0 && c <= ' ' ? end_word() : add(c);
  }

  void add(char c) {
    if (length_ + 1 < sizeof word_) word_[length_++] = c;
  }

  void end_word() {
    word_[length_] = '\0';
    const char* word = after(word_, "-J") ? word_ + 2 : word_;
    if (length_ > 0 && !found_) look_at(word);
    length_ = 0;
  }

  void look_at(const char* word) {
    // A file of flags leaves out the "-XX:".
    for (const char* option : dump_options) {
      if (after(word, syntax_ == Syntax::flags ? option + 4 : option)) found_ = option;
    }
    constexpr int deepest = 3;
    for (const char* prefix : option_files) {
      const char* path = after(word, prefix);
      // Reading a pipe or a terminal would take the launcher's input.
      if (!path || depth_ == deepest || after(path, "/dev/") || after(path, "/proc/")) continue;
      found_ = DumpSearch(prefix == option_files[2] ? Syntax::flags : Syntax::options, depth_ + 1)
                   .in_file(path);
    }
  }

  const Syntax syntax_;
  const int depth_;
  const char* found_ = nullptr;
  char word_[4096];
  Size length_ = 0;
  char quote_ = 0;
  bool in_comment_ = false;
};

[[maybe_unused]] const char* find_dump_option() {
  const char* found = DumpSearch(DumpSearch::Syntax::command_line).in_file("/proc/self/cmdline");
  constexpr const char* variables[] = {"JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"};
  for (const char* name : variables) {
    if (!found) found = DumpSearch(DumpSearch::Syntax::options).in_text(getenv(name));
  }
  return found;
}

// The option is -agentpath:FOLDER/libjitsight-loader.so=OPTIONS, in quotes if it has a space.
void take_agent_out(const char* variable, const char* cause) {
  char* const value = getenv(variable);
  if (!value) return;
  while (char* name = strstr(value, "/libjitsight-loader.so=")) {
    char* begin = name;
    while (begin > value && !after(begin, "-agentpath:")) --begin;
    const bool is_quoted = begin > value && begin[-1] == '"';
    char* end = name + strcspn(name, is_quoted ? "\"" : " \t\n");
    if (is_quoted) --begin, end += *end ? 1 : 0;
    if (cause) jitsight::loader::tell_command(name, cause);
    memmove(begin, end, strlen(end) + 1);
    if (*value == '\0') unsetenv(variable);
  }
}

[[gnu::constructor]] void guard() {
  const bool is_launcher = JLI_Launch != nullptr;
  char text[300];
  const char* cause = text;
  if constexpr (sizeof(void*) == 4) {
    // Any 32-bit program may have a JVM inside it.
    cause = is_launcher ? "it is a 32-bit JVM, and jitsight's agent is for x86-64. Run the program "
                          "on a 64-bit JDK for x86-64."
                        : nullptr;
  } else if (const char* option = is_launcher ? find_dump_option() : nullptr) {
    snprintf(text, sizeof text,
             "it has %s, and HotSpot does not start with an agent when it may dump a class "
             "archive. Leave that option out, or attach with 'jitsight record -p'.",
             option);
  } else {
    return;
  }
  take_agent_out("JAVA_TOOL_OPTIONS", cause);
  take_agent_out("_JAVA_OPTIONS", cause);
}

}  // namespace
