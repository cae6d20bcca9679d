#include "agent/core/agent.h"

#include <unistd.h>

#include <future>

#include "agent/core/own_thread.h"
#include "agent/core/request.h"
#include "agent/events/spans/java_api.h"
#include "agent/lifecycle/recording_job.h"
#include "agent/perfmap/perf_files.h"
#include "agent/verify/experiment.h"
#include "agent/verify/recompile.h"
#include "base/error.h"
#include "base/output_file.h"
#include "base/text.h"

namespace jitsight::agent {
namespace {

using namespace std::chrono_literals;

// Nothing may unwind into the JVM.
template <typename Body>
bool reporting_to(const Client& client, Body body) noexcept {
  try {
    body();
    return true;
  } catch (const std::exception& error) {
    client.send(MessageType::error, error.what());
    return false;
  }
}

JNIEnv& current_jni(JavaVM& java_vm) {
  JNIEnv* jni = nullptr;
  java_vm.GetEnv(reinterpret_cast<void**>(&jni), JNI_VERSION_1_6);
  if (!jni) throw Error("the JVM is not ready. Try again.");
  return *jni;
}

class Agent {
 public:
  // Never destroyed: its threads may run while the process exits.
  static Agent& get() {
    static Agent& agent = *new Agent;
    return agent;
  }

  void load(JavaVM& java_vm, Request& request) {
    if (request.stop)
      throw Error("the option stop is for a running JVM: use 'jitsight stop -p PID'.");
    if (request.verify)
      throw Error("the option verify is for a running JVM: use 'jitsight verify'.");
    jvm(java_vm, request.client).set_events({JVMTI_EVENT_VM_INIT}, true);
    if (request.perf.any()) perf_files_.load(*jvm_, request.perf);
    if (!request.records) return;
    if (waiting_) throw Error("this JVM is given the agent twice. The second is left out.");
    if (!request.await_settings()) return;
    if (request.settings.recompile) jvm_->insist_on_full_debug_records();
    jvm_->ask_for_full_debug_records(true);
    waiting_ = std::move(request);
    std::packaged_task<Fd()> task(sampling::warm_up_perf_events);
    warm_up_ = task.get_future();
    start_own_thread("jitsight start", std::move(task)).detach();
  }

  void attach(JavaVM& java_vm, Request& request) {
    const std::lock_guard one_at_a_time(request_mutex_);
    if (request.stop) return stop(request);
    JNIEnv* jni = &current_jni(java_vm);
    if (request.records) refuse_if_busy();
    jvm(java_vm, request.client).initialize(*jni);
    if (request.verify) return start_experiment(*jvm_, request.client);
    if (request.perf.any()) {
      jvm_->set_events({JVMTI_EVENT_VM_DEATH}, true);
      perf_files_.attach(*jvm_, request);
    }
    if (!request.records || !request.await_settings()) return;
    jvm_->ask_for_full_debug_records(false);
    if (request.settings.recompile) try_to_recompile(*jvm_, *jni, request.client);
    start(*jni, request, false);
  }

  void link_api(JavaVM& java_vm) {
    const std::lock_guard one_at_a_time(request_mutex_);
    JNIEnv& jni = current_jni(java_vm);
    link_java_api(jvm(java_vm, Client()).jvmti(), jni);
  }

  bool stop_recording() {
    const auto running = job();
    if (running) await_end(*running);
    return running != nullptr;
  }

 private:
  std::shared_ptr<RecordingJob> job() {
    const std::lock_guard lock(job_mutex_);
    return job_;
  }

  void set_job(std::shared_ptr<RecordingJob> job) {
    const std::lock_guard lock(job_mutex_);
    job_.swap(job);
  }

  static void await_end(RecordingJob& running) {
    if (!running.stop(RecordingJob::Reason::asked, 20s)) {
      throw Error("the recording is stopping, but cannot finish its file yet.");
    }
  }

  void refuse_if_busy() {
    const auto running = job();
    if (!running) return;
    throw Error("this JVM is already being recorded, to " + in_quotes(running->path()) +
                ". End that with 'jitsight stop -p PID' first.");
  }

  void start(JNIEnv& jni, Request& request, bool is_at_launch) {
    const std::lock_guard starting(start_mutex_);
    if (is_exiting_) throw Error("the JVM is exiting, so there is nothing to record.");
    refuse_if_busy();
    jvm_->initialize(jni);
    jvm_->set_events({JVMTI_EVENT_VM_DEATH}, true);
    std::shared_ptr<OutputFile> own_file;
    std::optional<Series> own_series;
    if (!request.file) {
      const Settings& settings = request.settings;
      const int pid = ::getpid();
      own_file = std::make_shared<OutputFile>(
          settings.limits.rotate
              ? own_series.emplace(settings.file, pid, settings.limits.keep).next()
              : OutputFile::create(expand_file_pattern(settings.file, pid), pid,
                                   {OutputKind::recording, settings.force}));
      request.file = std::move(own_file->fd);
    }
    try {
      const auto started =
          std::make_shared<RecordingJob>(*jvm_, jni,
                                         RecordingRequest{request.settings, std::move(request.file),
                                                          std::move(own_series), is_at_launch},
                                         request.client);
      set_job(started);
      started->start(jni, request.client, [this, own_file] {
        if (own_file) never_ran_ ? own_file->set_aside() : own_file->commit();
        set_job(nullptr);
      });
    } catch (const std::exception&) {
      set_job(nullptr);
      if (own_file) own_file->discard();
      throw;
    }
  }

  void stop(const Request& request) {
    const Client& client = request.client;
    const std::string& only = request.stop_only;
    const bool closed = perf_files_.stop(client, only != "jitdump", only != "perfmap", 20s);
    const auto running = only.empty() ? job() : nullptr;
    if (!running && (closed || !only.empty())) return client.send(MessageType::finished);
    if (!running) throw Error("nothing is being recorded in this JVM.");
    await_end(*running);
    client.send(MessageType::finished, running->path());
  }

  void vm_started(JNIEnv& jni) {
    const std::lock_guard one_at_a_time(request_mutex_);  // The JVM takes attaches by now.
    reporting_to(Client(), [&] {
      if (!perf_files_.has_jobs()) return;
      jvm_->initialize(jni);
      jvm_->set_events({JVMTI_EVENT_VM_DEATH}, true);
      perf_files_.vm_started(*jvm_);
    });
    if (!waiting_) return;
    reporting_to(waiting_->client, [&] { start(jni, *waiting_, true); });
    waiting_.reset();
    warm_up_ = {};
  }

  template <typename Use>
  static void with_job(Use use) noexcept {
    reporting_to(Client(), [&] {
      if (const auto running = get().job()) use(*running);
    });
  }

  Jvm& jvm(JavaVM& java_vm, const Client& client) {
    if (jvm_) return *jvm_;
    jvmtiEventCallbacks on{};
    on.VMInit = [](jvmtiEnv*, JNIEnv* jni, jthread) { get().vm_started(*jni); };
    on.VMDeath = [](jvmtiEnv*, JNIEnv* jni) {
      // A recording that is just starting must get its end too.
      get().is_exiting_ = true;
      if (get().start_mutex_.try_lock_for(2s)) get().start_mutex_.unlock();
      get().never_ran_ = get().jvm_->launcher_has_failed(*jni);
      with_job([](RecordingJob& job) { job.stop(RecordingJob::Reason::jvm_exit, 5s); });
      reporting_to(Client(), [] { get().perf_files_.stop(Client(), true, true, 5s); });
    };
    on.ThreadStart = [](jvmtiEnv*, JNIEnv* jni, jthread thread) {
      with_job([&](RecordingJob& job) { job.thread_started(*jni, thread); });
    };
    on.ThreadEnd = [](jvmtiEnv*, JNIEnv*, jthread) {
      close_spans_of_current_thread();
      with_job([](RecordingJob& job) { job.thread_ending(); });
    };
    on.ClassPrepare = [](jvmtiEnv* jvmti, JNIEnv* jni, jthread, jclass type) {
      reporting_to(Client(), [&] { link_if_bridge(*jvmti, *jni, type); });
    };
    on.GarbageCollectionStart = [](jvmtiEnv*) { get().pause_start_ = now(); };
    on.GarbageCollectionFinish = [](jvmtiEnv*) {
      const Nanos start = get().pause_start_.exchange(0ns);
      if (start != 0ns) with_job([&](RecordingJob& job) { job.paused(start, now()); });
    };
    on.DynamicCodeGenerated = [](jvmtiEnv*, const char* name, const void* code, jint size) {
      reporting_to(Client(), [&] {
        const AddressRange stub{Address::of(code), Address::of(code) + size};
        get().jvm_->stub_names().add(name, stub);
        get().perf_files_.stub_generated(stub);
      });
    };
    return jvm_.emplace(java_vm, on, client);
  }

  std::optional<Jvm> jvm_;
  std::optional<Request> waiting_;  // For the JVM to finish starting.
  std::future<Fd> warm_up_;
  std::atomic<Nanos> pause_start_{};
  std::atomic<bool> never_ran_ = false, is_exiting_ = false;
  PerfFiles perf_files_;

  std::mutex request_mutex_;  // The application's threads make requests too, by the Java API.
  std::timed_mutex start_mutex_;
  std::mutex job_mutex_;  // Taken inside pauses, so never held across a call into the JVM.
  std::shared_ptr<RecordingJob> job_;
};

template <typename Serve>
bool serve(std::string_view options, Serve serve_request) noexcept {
  std::optional<Request> request;
  if (!reporting_to(Client(), [&] { request = Request::parse(options); }) || !request) return false;
  const bool has_command = request->client.channel().has_value();
  return reporting_to(request->client, [&] { serve_request(*request); }) || has_command;
}

}  // namespace

void load(JavaVM& java_vm, std::string_view options) noexcept {
  serve(options, [&](Request& request) { Agent::get().load(java_vm, request); });
}

jint attach(JavaVM& java_vm, std::string_view options) noexcept {
  if (options == link_java_api_option)
    return reporting_to(Client(), [&] { Agent::get().link_api(java_vm); }) ? JNI_OK : JNI_ERR;
  jint failure = JNI_ERR;
  const bool told = serve(options, [&](Request& request) {
    try {
      Agent::get().attach(java_vm, request);
    } catch (const DumpRefused& refused) {
      failure = refused.code;
      throw;
    }
  });
  return told ? JNI_OK : failure;
}

void start_for_application(JavaVM& java_vm, std::string_view options) {
  auto request = Request::parse(options);
  if (!request || request->stop || request->verify || request->client.channel()) {
    throw Error("start takes the options of a recording, such as 'event=cpu,file=app.data'.");
  }
  Agent::get().attach(java_vm, *request);
}

bool stop_for_application() { return Agent::get().stop_recording(); }

}  // namespace jitsight::agent
