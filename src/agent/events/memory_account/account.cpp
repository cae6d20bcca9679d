#include "agent/events/memory_account/account.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "agent/core/cgroups.h"
#include "agent/core/own_memory.h"
#include "agent/core/own_thread.h"
#include "agent/events/memory_account/jvm_regions.h"
#include "agent/events/memory_account/malloc_use.h"
#include "agent/events/native_memory/redirection.h"
#include "agent/jvm/local_frame.h"
#include "agent/jvm/safe_memory.h"
#include "base/text.h"

namespace jitsight::agent {
namespace {

using recording::MemoryUse;
using enum recording::MemoryPart;

// Takes as much of `wanted` out of `from` as there is.
std::uint64_t take_from(std::uint64_t& from, std::uint64_t wanted) {
  const std::uint64_t taken = std::min(from, wanted);
  from -= taken;
  return taken;
}

// glibc keeps a thread's list of robust mutexes in its descriptor, which is at the top of its
// stack.
void claim_stacks(ResidentPages& pages, MemoryUse& use) {
  for (const int tid : numbered_entries("/proc/self/task")) {
    Address list;
    std::size_t length = 0;
    if (tid == ::getpid() || ::syscall(SYS_get_robust_list, tid, &list.value, &length) != 0)
      continue;
    const Mapping* stack = find_mapping(pages.mappings(), list);
    const bool is_own = is_own_thread(tid);
    if (stack) use[is_own ? profiler : thread_stacks] += pages.claim({stack->range.begin, list});
    if (!is_own) ++use.threads;
  }
  ++use.threads;
  for (const Mapping& mapping : pages.mappings()) {
    if (mapping.path == "[stack]") use[thread_stacks] += pages.claim(mapping.range);
  }
}

std::uint64_t memory_limit(const std::vector<std::string>& cgroups) {
  // The first version of cgroups has a huge number for none.
  constexpr std::uint64_t none = std::uint64_t{1} << 60;
  std::uint64_t limit = none;
  for (const std::string& folder : cgroups) {
    for (const char* name : {"/memory.max", "/memory.limit_in_bytes"})
      limit = std::min(
          limit,
          parse_integer<std::uint64_t>(trim(read_file(folder + name).value_or(""))).value_or(none));
  }
  return limit == none ? 0 : limit;
}

}  // namespace

Account::Account(Recording& recording)
    : recording_(recording),
      has_glibc_malloc_(replacement_allocator().empty()),
      cgroups_(cgroup_folders("memory")) {
  java_heap_ = with_safe_memory([&](const Memory& memory) {
    return hotspot::Heap::read(memory, recording.jvm.structs(), recording.jvm.vm()).bounds;
  });
}

// The JDK's own count, which -XX:MaxDirectMemorySize limits.
std::uint64_t Account::direct_bytes(JNIEnv& jni) const {
  const LocalFrame frame(jni);
  const char* name = recording_.jvm.vm().version >= 11 ? "RESERVED_MEMORY" : "reservedMemory";
  jclass bits = jni.FindClass("java/nio/Bits");
  jfieldID field =
      bits ? jni.GetStaticFieldID(bits, name, "Ljava/util/concurrent/atomic/AtomicLong;") : nullptr;
  jobject counter = field ? jni.GetStaticObjectField(bits, field) : nullptr;
  jfieldID value = counter ? jni.GetFieldID(jni.GetObjectClass(counter), "value", "J") : nullptr;
  jni.ExceptionClear();
  return value ? jni.GetLongField(counter, value) : 0;
}

// The surest parts come first.
MemoryUse Account::claim_parts(const Memory& memory, std::uint64_t& shared_heap) {
  ResidentPages pages;
  const ClassCensus census = count_classes(memory, recording_.jvm, pages);
  if (!gc_tables_)
    gc_tables_ = find_gc_tables(memory, recording_.jvm, pages, java_heap_, census.granules);
  MemoryUse use{.classes = census.classes, .class_loaders = census.loaders};
  use[java_heap] = pages.claim(java_heap_);
  shared_heap = pages.shared_bytes_in(java_heap_);
  for (const hotspot::CodeHeap& heap : recording_.jvm.vm().code_heaps)
    use[code_cache] += pages.claim(heap.memory);
  for (const Mapping& mapping : pages.mappings()) {
    if (!mapping.is_anonymous() && !mapping.path.starts_with("/anon_hugepage"))
      use[mapped_files] += pages.claim(mapping.range);
  }
  const MallocUse arenas = has_glibc_malloc_ ? claim_glibc_arenas(memory, pages) : MallocUse{};
  claim_stacks(pages, use);
  for (const AddressRange table : *gc_tables_) use[gc_tables] += pages.claim(table);
  use[malloc_in_use] =
      arenas.in_use +
      (has_glibc_malloc_ ? claim_glibc_mappings(memory, pages, census.granules) : 0);
  use[malloc_free] = arenas.free;
  for (const AddressRange range : census.metaspace) use[metaspace] += pages.claim(range);
  // Not what the kernel's total leaves, since that is of a later moment.
  use[rest] = pages.claim({{}, {~std::uint64_t{0} >> 1}});
  return use;
}

MemoryUse Account::take(JNIEnv& jni) {
  const Nanos time = now();
  const std::uint64_t direct = direct_bytes(jni), own_heap = own_heap_bytes();
  const std::string status = read_file("/proc/self/status").value_or("");
  const auto bytes_of = [&](std::string_view key) {
    const std::string_view value = trim(status_field(status, key));
    return 1024 * parse_integer<std::uint64_t>(value.substr(0, value.find(' '))).value_or(0);
  };
  std::uint64_t shared_heap = 0;
  MemoryUse use =
      with_safe_memory([&](const Memory& memory) { return claim_parts(memory, shared_heap); });
  use.time = time;
  use.limit = memory_limit(cgroups_);
  use[profiler] += take_from(use[rest], recording_.own_mapped_bytes());
  if (const auto asked = has_glibc_malloc_ ? std::nullopt : ask_replacement_allocator()) {
    use[malloc_in_use] = take_from(use[rest], asked->in_use);
    use[malloc_free] = take_from(use[rest], asked->free);
  }
  std::uint64_t& allocated = use[malloc_in_use] > 0 ? use[malloc_in_use] : use[rest];
  use[profiler] += take_from(allocated, own_heap);
  use[direct_buffers] = take_from(allocated, direct);
  // ZGC's heap is shared memory. Before JDK 21 it is mapped three times, and the kernel counts
  // each.
  use[java_heap] += shared_heap;
  use[mapped_files] += bytes_of("RssFile") + (shared_heap > 0 ? 0 : bytes_of("RssShmem"));
  return use;
}

}  // namespace jitsight::agent
