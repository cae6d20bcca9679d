#include "agent/perfmap/perf_job.h"

#include "agent/core/client.h"
#include "agent/core/own_thread.h"
#include "base/error.h"
#include "base/text.h"

namespace jitsight::agent {
namespace {

using namespace std::chrono_literals;
using perfbridge::Verbosity;

// The pause between looks is this many times what a look costs, which grows with the code cache.
constexpr int pause_per_look = 450;
constexpr Nanos shortest_pause = 10ms, longest_pause = 1s;

// A blob is built in microseconds, unless its thread loses the CPU.
constexpr Nanos settled = 40ms, settled_if_urgent = 2ms;

}  // namespace

PerfJob::PerfJob(const char* thread_name, const char* mark, Writers writers,
                 perfbridge::Options options)
    : thread_name_(thread_name),
      mark_name_(mark),
      options_(std::move(options)),
      path_(writers.front()->path()),
      writers_(std::move(writers)) {}

void PerfJob::start(Jvm& jvm) {
  const std::lock_guard lock(mutex_);
  watch_.emplace(jvm, writers_.front()->detail());
  mark_.emplace(mark_name_);
  try {
    start_own_thread(thread_name_, [self = shared_from_this()] { self->run(); }).detach();
  } catch (const std::system_error&) {
    mark_.reset();
    throw Error("the JVM cannot start another thread. Raise its 'ulimit -u'.");
  }
  running_ = true;
}

void PerfJob::ask(bool to_stop, Nanos timeout) {
  std::unique_lock lock(mutex_);
  stopping_ |= to_stop;
  const std::uint64_t request = ++asked_;
  changed_.notify_all();
  ++waiting_;
  const bool done = changed_.wait_for(
      lock, timeout, [&] { return !running_ || (!stopping_ && answered_ >= request); });
  --waiting_;
  if (!problem_.empty()) throw Error(problem_);
  if (!done) throw Error("writing " + in_quotes(path_) + " takes long, and is still going on.");
}

void PerfJob::stub_generated(AddressRange code) {
  const std::lock_guard lock(mutex_);
  if (running_) watch_->stub_generated(code);
}

bool PerfJob::is_running() const {
  const std::lock_guard lock(mutex_);
  return running_;
}

bool PerfJob::is_intact() const {
  const std::lock_guard lock(mutex_);
  return running_ && intact_;
}

std::string PerfJob::caveat() const {
  const std::lock_guard lock(mutex_);
  return caveat_;
}

void PerfJob::log(Verbosity level, const std::string& text) const {
  if (level <= options_.verbosity) Client().send(MessageType::notice, text);
}

void PerfJob::run() {
  std::string problem, caveat;
  try {
    log(Verbosity::info, "writing " + printable(path_));
    follow();
    for (const auto& writer : writers_) writer->close();
    caveat = writers_.front()->caveat();
    log(Verbosity::info,
        "closed " + printable(path_) + " after " + std::to_string(written_) + " pieces of code");
  } catch (const std::exception& error) {
    problem = error.what();
  }
  mark_.reset();
  writers_.clear();
  std::unique_lock lock(mutex_);
  const bool nobody_hears = waiting_ == 0;
  problem_ = problem;
  caveat_ = caveat;
  running_ = false;
  watch_.reset();
  changed_.notify_all();
  lock.unlock();
  if (!problem.empty() && nobody_hears) log(Verbosity::error, problem);
}

void PerfJob::follow() {
  const Nanos end = options_.duration ? now() + *options_.duration : Nanos::max();
  Nanos look_cost{};
  for (bool last = false; !last;) {
    std::unique_lock lock(mutex_);
    const Nanos pause = std::clamp(pause_per_look * look_cost, shortest_pause, longest_pause);
    changed_.wait_for(lock, std::min(pause, end - now()), [&] { return asked_ != answered_; });
    const std::uint64_t request = asked_;
    last = stopping_ |= now() >= end;
    const bool is_urgent = last || request != answered_;
    lock.unlock();

    const Nanos before = read_clock(CLOCK_THREAD_CPUTIME_ID);
    watch_->look();
    look_cost += (read_clock(CLOCK_THREAD_CPUTIME_ID) - before - look_cost) / 8;
    if (is_urgent) {
      std::this_thread::sleep_for(settled_if_urgent);
      watch_->look();
    }
    write_new_code(is_urgent ? settled_if_urgent : settled);

    if (!is_urgent) continue;
    const bool intact = std::ranges::all_of(writers_, &perfbridge::Writer::is_intact);
    std::string caveat = writers_.front()->caveat();
    lock.lock();
    intact_ = intact;
    caveat_.swap(caveat);
    answered_ = request;
    changed_.notify_all();
  }
}

void PerfJob::write_new_code(Nanos settled_after) {
  watch_->report(settled_after, [&](const perfbridge::Code& code) {
    for (const auto& writer : writers_) writer->add(code);
    ++written_;
    if (options_.verbosity < Verbosity::debug) return;
    log(Verbosity::debug, perfbridge::jitdump_name(code) + ": " +
                              std::to_string(code.range.end - code.range.begin) + " bytes");
    for (const perfbridge::Stretch& stretch : code.stretches) {
      for (const perfbridge::Frame& frame : code.frames_of(stretch)) {
        log(Verbosity::trace, "  up to byte " + std::to_string(stretch.end - code.range.begin) +
                                  ": " + perfbridge::source_path(code.methods[frame.method]) + ":" +
                                  std::to_string(frame.line));
      }
    }
  });
  for (const auto& writer : writers_) writer->flush();
}

}  // namespace jitsight::agent
