// Makes a capture for walker_test.cpp, on standard output:
//
//   java -agentpath:libcapture_agent.so OPTIONS Chain | gzip -9 >tests/fixtures/walks-jdkN.gz
//
// with the OPTIONS in Chain.java. It samples the main thread, and keeps one sample for each pc.
#include <dlfcn.h>
#include <jvmti.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "agent/signal/guarded_memory.h"
#include "base/file.h"
#include "hotspot/layout/vm_structs.h"
#include "sampling/capture.h"
#include "sampling/walks.h"

namespace jitsight::tests {
namespace {

std::array<std::uint64_t, 1 << 22> output;
std::size_t output_size = 0;
void put(std::uint64_t word) { output.at(output_size++) = word; }

// Appends each line that it reads, unless an earlier snapshot has it with the same contents.
class Capturing final : public Memory {
 public:
  Capturing(Address thread, const arch::Registers& registers) {
    put(thread.value);
    for (std::uint8_t i = 0; i < 16; ++i) put(*registers.value_of(arch::Reg{i}));
    put(registers.pc.value);
    count_at_ = output_size;
    put(0);
    ++snapshot;
  }

  Word aligned_word(Address address) const noexcept override {
    const std::uint64_t begin = address.value / line_bytes * line_bytes;
    std::size_t i = begin / line_bytes % seen.size();
    while (seen[i].begin != 0 && seen[i].begin != begin) i = (i + 1) % seen.size();
    Seen& known = seen[i];
    if (known.snapshot != snapshot) {
      Line line;
      if (!sampling::read_through_kernel({begin}, line)) return {0, false};
      if (known.begin == 0 || known.line != line) {
        put(begin);
        for (const std::uint64_t word : line) put(word);
        ++output[count_at_];
      }
      known = {begin, snapshot, line};
    }
    return {known.line[address.value % line_bytes / 8], true};
  }

 private:
  struct Seen {
    std::uint64_t begin, snapshot;
    Line line;
  };
  static inline std::array<Seen, 50'021> seen;
  static inline std::uint64_t snapshot = 0;
  std::size_t count_at_;
};

std::optional<hotspot::Vm> vm;
native::LinkerList linker;
Address main_thread;
WalkSpace space;
std::array<Address, 400> sampled_pcs;
std::atomic<std::size_t> sample_count = 0;

void sample(int, siginfo_t*, void* context) {
  const arch::Registers registers(*static_cast<ucontext_t*>(context));
  if (sample_count == sampled_pcs.size() || std::ranges::count(sampled_pcs, registers.pc) > 0)
    return;
  sampled_pcs[sample_count++] = registers.pc;
  std::memset(static_cast<void*>(&space), 0, sizeof space);
  sampling::Ring ring(space.ring_words);
  walk_in(space, ring, Capturing(main_thread, registers), *vm, linker, {registers, main_thread});
}

void capture_tables() {
  std::vector<std::uint64_t> symbols;
  const auto find = [&](const std::string& name) {
    const Address address = Address::of(::dlsym(RTLD_DEFAULT, name.c_str()));
    symbols.insert(symbols.end(), {hash_of(name), address.value});
    return address;
  };
  const sampling::GuardedMemory plain;
  const hotspot::VmStructs only_for_the_symbols(plain, find);
  put(symbols.size() / 2);
  for (const std::uint64_t word : symbols) put(word);
  linker = native::LinkerList::of_this_process();
  for (const std::uint64_t word :
       std::bit_cast<std::array<std::uint64_t, sizeof linker / 8>>(linker))
    put(word);

  const Capturing memory({}, {});
  vm = hotspot::Vm::read(memory, hotspot::VmStructs(memory, find));
}

void on_start(jvmtiEnv*, JNIEnv* jni, jthread thread) {
  main_thread = {std::uint64_t(jni->GetLongField(
      thread, jni->GetFieldID(jni->FindClass("java/lang/Thread"), "eetop", "J")))};
  capture_tables();
  struct sigaction action {};
  action.sa_sigaction = sample;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  ::sigaction(SIGPROF, &action, nullptr);
  std::thread([tid = ::syscall(SYS_gettid)] {
    using namespace std::chrono_literals;
    std::this_thread::sleep_for(2s);  // Until main has begun, and its callees are compiled.
    for (int i = 0; i < 5000; ++i) {
      ::syscall(SYS_tgkill, ::getpid(), tid, SIGPROF);
      std::this_thread::sleep_for(300us);
    }
    std::this_thread::sleep_for(100ms);
    write_all(STDOUT_FILENO, {reinterpret_cast<const char*>(output.data()), 8 * output_size});
    ::_exit(0);
  }).detach();
}

}  // namespace
}  // namespace jitsight::tests

extern "C" JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM* java_vm, char*, void*) {
  jvmtiEnv* jvmti = nullptr;
  java_vm->GetEnv(reinterpret_cast<void**>(&jvmti), JVMTI_VERSION_1_2);
  jvmtiEventCallbacks callbacks{};
  callbacks.VMInit = jitsight::tests::on_start;
  jvmti->SetEventCallbacks(&callbacks, sizeof callbacks);
  return jvmti->SetEventNotificationMode(JVMTI_ENABLE, JVMTI_EVENT_VM_INIT, nullptr);
}
