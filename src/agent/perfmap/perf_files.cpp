#include "agent/perfmap/perf_files.h"

#include <unistd.h>

#include <cstdlib>

#include "base/text.h"
#include "perfbridge/jitdump.h"
#include "perfbridge/perf_map.h"

namespace jitsight::agent {
namespace {

using namespace std::chrono_literals;
using perfbridge::Options;
using perfbridge::RecordFile;
using perfbridge::Verbosity;

constexpr Nanos timeout_for_writing = 20s, timeout_for_command = 10s;
constexpr int already_dumping = -30, cannot_create_dump = -31;

std::vector<RecordFile> own_map_file() {
  const std::string path = perfbridge::map_path(::getpid());
  std::vector<RecordFile> files;
  files.emplace_back(perfbridge::create_map_file(path, path), path);
  return files;
}

std::shared_ptr<PerfJob> map_job(std::vector<RecordFile> files, const Options& options) {
  PerfJob::Writers writers;
  for (RecordFile& file : files) {
    writers.push_back(std::make_unique<perfbridge::PerfMap>(std::move(file), options.naming));
  }
  return std::make_shared<PerfJob>("jitsight map", perf_map_mark, std::move(writers), options);
}

// A service's user often has no home that it can write to.
std::string default_directory() {
  const char* home = std::getenv("HOME");
  return home && ::eaccess(home, W_OK) == 0 ? std::string(home) + "/.debug/jit" : "/tmp";
}

std::shared_ptr<PerfJob> dump_job(const Options& options, const Client& client) {
  PerfJob::Writers writers;
  try {
    writers.push_back(std::make_unique<perfbridge::Jitdump>(
        options.directory.empty() ? default_directory() : options.directory, options.source_root));
  } catch (const Error& error) {
    throw DumpRefused(error.what(), cannot_create_dump);
  }
  if (writers.front()->path().starts_with("/tmp/perf-")) {
    client.send(MessageType::notice,
                "perf 6.1 and others take every file whose path starts with /tmp/perf- for a perf "
                "map, and find no names in it. Choose another directory for the jitdump.");
  }
  return std::make_shared<PerfJob>("jitsight dump", jitdump_mark, std::move(writers), options);
}

// What the command sends once the agent is ready, up to `start`. Empty if it withdraws.
std::optional<std::vector<Message>> await_orders(const Client& client) {
  client.send(MessageType::ready);
  std::vector<Message> orders;
  while (auto order = client.channel()->receive(timeout_for_command)) {
    if (order->kind == MessageType::start) return orders;
    orders.push_back(std::move(*order));
  }
  return std::nullopt;
}

void warn_of_call_graphs(const Jvm& jvm, const Options& options, const Client& client) {
  if (!options.for_call_graphs || jvm.structs().flag_is_on("PreserveFramePointer")) return;
  client.send(MessageType::notice,
              "perf's call graphs end at the first compiled Java method, because the JVM runs "
              "without -XX:+PreserveFramePointer. Restart it with that option, or use 'jitsight "
              "record', which needs none.");
}

void say_caveat(const PerfJob& job, const Client& client) {
  if (const std::string text = job.caveat(); !text.empty()) client.send(MessageType::caveat, text);
}

bool needs_debug_records(const Options& options) {
  return options.dump || options.naming.unfolds();
}

}  // namespace

PerfFiles::Job PerfFiles::get(const Job& slot) {
  const std::lock_guard lock(mutex_);
  return slot;
}

void PerfFiles::set(Job& slot, Job job) {
  const std::lock_guard lock(mutex_);
  slot.swap(job);
}

void PerfFiles::load(Jvm& jvm, Options options) {
  if ((options.map && map_) || (options.dump && dump_)) {
    throw Error("this JVM is asked for the same file for perf twice. The second is left out.");
  }
  if (options.duration == 0ns) options.duration.reset();  // There is no code yet.
  if (needs_debug_records(options)) jvm.ask_for_full_debug_records(true);
  warn_of_call_graphs(jvm, options, Client());
  const auto create = [&](Job& slot, auto make) {
    try {
      set(slot, make());
    } catch (const Error& error) {
      if (options.verbosity >= Verbosity::error) Client().send(MessageType::error, error.what());
    }
  };
  if (options.map) create(map_, [&] { return map_job(own_map_file(), options); });
  if (options.dump) create(dump_, [&] { return dump_job(options, Client()); });
}

void PerfFiles::vm_started(Jvm& jvm) {
  for (const Job& job : {get(map_), get(dump_)}) {
    if (job) job->start(jvm);
  }
}

void PerfFiles::attach(Jvm& jvm, const Request& request) {
  const Options& options = request.perf;
  warn_of_call_graphs(jvm, options, request.client);
  if (needs_debug_records(options)) {
    jvm.ask_for_full_debug_records(false);
    if (!jvm.all_code_has_full_records() && options.verbosity >= Verbosity::warn) {
      request.client.send(MessageType::notice,
                          "in code that was compiled before now, lines and inlined methods are "
                          "known at calls and safepoints only. For all of them, start the JVM with "
                          "-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints.");
    }
  }
  if (options.map) attach_map(jvm, request);
  if (options.dump) attach_dump(jvm, request);
}

void PerfFiles::begin(Jvm& jvm, Job& slot, const Job& job, const Client& client) {
  set(slot, job);
  job->start(jvm);
  job->catch_up(timeout_for_writing);
  client.send(job->is_running() ? MessageType::started : MessageType::finished, job->path());
}

void PerfFiles::attach_map(Jvm& jvm, const Request& request) {
  const Client& client = request.client;
  if (const Job old = get(map_); old && old->is_running()) {
    try {
      old->catch_up(timeout_for_writing);
      // It has the names of code that is gone by now, which a new map would lack.
      if (old->options().naming == request.perf.naming && !old->options().duration &&
          old->is_intact()) {
        say_caveat(*old, client);
        return client.send(MessageType::kept, old->path());
      }
      old->stop(timeout_for_writing);
    } catch (const Error&) {
      if (old->is_running()) throw;
    }
  }
  if (!client.channel()) return begin(jvm, map_, map_job(own_map_file(), request.perf), client);

  auto orders = await_orders(client);
  if (!orders) return;
  std::vector<RecordFile> files;
  for (Message& order : *orders) {
    if (order.file) files.emplace_back(std::move(order.file), order.text);
  }
  if (files.empty()) throw Error("the JVM has no free file descriptor. Raise its 'ulimit -n'.");
  begin(jvm, map_, map_job(std::move(files), request.perf), client);
}

void PerfFiles::attach_dump(Jvm& jvm, const Request& request) {
  const Client& client = request.client;
  if (const Job old = get(dump_); old && old->is_running()) {
    if (!client.channel()) {
      throw DumpRefused("this JVM already writes " + in_quotes(old->path()) +
                            ". End that with 'jitsight stop -p PID' first.",
                        already_dumping);
    }
    old->catch_up(timeout_for_writing);
    return client.send(MessageType::kept, old->path());
  }
  Options options = request.perf;
  if (client.channel()) {
    const auto orders = await_orders(client);
    if (!orders) return;
    if (orders->size() == 2) {
      options.directory = orders->front().text;
      options.source_root = orders->back().text;
    }
  }
  begin(jvm, dump_, dump_job(options, client), client);
}

bool PerfFiles::stop(const Client& client, bool map, bool dump, Nanos timeout) {
  bool any = false;
  for (const Job& job : {map ? get(map_) : nullptr, dump ? get(dump_) : nullptr}) {
    if (!job || !job->is_running()) continue;
    any = true;
    try {
      job->stop(timeout);
      say_caveat(*job, client);
      client.send(MessageType::closed, job->path());
    } catch (const Error& error) {
      client.send(MessageType::notice, error.what());
    }
  }
  return any;
}

void PerfFiles::stub_generated(AddressRange code) {
  for (const Job& job : {get(map_), get(dump_)}) {
    if (job) job->stub_generated(code);
  }
}

}  // namespace jitsight::agent
