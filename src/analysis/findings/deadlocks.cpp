#include "analysis/findings/deadlocks.h"

#include <algorithm>
#include <map>
#include <set>

namespace jitsight::analysis {
namespace {

using profile::Hold;
using Moment = std::map<ThreadId, const Hold*>;  // By waiter.

// Such a wait ends by itself.
std::vector<std::uint8_t> find_timed_waits(const profile::Profile& profile) {
  std::vector<std::uint8_t> places(profile.places.size());
  for (std::size_t i = 0; i < places.size(); ++i) {
    for (const profile::Frame& frame : profile.frames_of(PlaceId(i)))
      places[i] |=
          profile.method_of(frame).name == "java.util.concurrent.locks.LockSupport.parkNanos";
  }
  return profile::bits_of_stacks(profile, places);
}

// Each thread waits for one other, so each cycle is met by following them.
std::vector<std::vector<const Hold*>> cycles_of(Moment moment) {
  std::vector<std::vector<const Hold*>> cycles;
  while (!moment.empty()) {
    std::vector<const Hold*> path;
    ThreadId next = moment.begin()->first;
    for (auto at = moment.begin(); at != moment.end(); at = moment.find(next)) {
      next = path.emplace_back(at->second)->holder.thread;
      moment.erase(at);
    }
    path.erase(path.begin(), std::ranges::find(path, next, &Hold::thread));
    if (path.size() > 1) cycles.push_back(std::move(path));
  }
  return cycles;
}

}  // namespace

std::vector<Deadlock> find_deadlocks(const profile::Profile& profile, const profile::Event& event) {
  const auto may_be_link = [](const Hold& hold) {
    return hold.is_certain && hold.holder.state.waiting;
  };
  if (std::ranges::none_of(event.holds, may_be_link)) return {};
  const auto is_timed = find_timed_waits(profile);
  std::map<Nanos, Moment> moments;
  for (const Hold& hold : event.holds) {
    if (may_be_link(hold) && !is_timed[raw(hold.stack)]) moments[hold.time][hold.thread] = &hold;
  }
  const Blame blame(profile);
  std::vector<Deadlock> deadlocks;
  std::set<std::pair<std::int32_t, std::int32_t>> listed;  // The files of a series share these.
  const auto identity_of = [&](const Hold* hold) {
    const profile::Thread& thread = profile.threads[raw(hold->thread)];
    return std::pair(profile.sources[thread.source].process.pid, thread.tid);
  };
  for (auto& [time, moment] : moments) {
    for (const auto& cycle : cycles_of(std::move(moment))) {
      if (listed.contains(identity_of(cycle.front()))) continue;
      Deadlock& deadlock = deadlocks.emplace_back(Deadlock{{}, time});
      for (const Hold* hold : cycle) {
        listed.insert(identity_of(hold));
        deadlock.links.push_back({hold->thread, blame.of(hold->stack)});
      }
    }
  }
  return deadlocks;
}

}  // namespace jitsight::analysis
