// The parts of the JSON report for sites and for waits.
#include <nlohmann/json.hpp>

#include "analysis/live.h"
#include "export/json_parts.h"

namespace jitsight::exports {
namespace {

using analysis::reason_names;
using analysis::Report;
using analysis::share;

// Past the limit of listed frames, an entry has its blamed frame and no stack.
void add_place(Json& entry, const Report& report, const analysis::Access& where,
               std::size_t& listed_frames) {
  entry["frame"] = blamed_frame_of(report, where);
  if (listed_frames < max_listed_frames)
    listed_frames += (entry["stack"] = access_of(report, where)).size();
}

Json total_of(const analysis::TypeTotal& total, const profile::Event& event, std::uint64_t whole) {
  Json entry;
  entry["share"] = share(total.weight, whole);
  entry["type"] = total.type;
  entry[std::string(name_of(event.unit))] = total.weight;
  entry["count"] = total.count;
  entry["samples"] = total.samples;
  return entry;
}

}  // namespace

void add_sites(Json& entry, const Report& report, const profile::Event& event,
               const analysis::Summary& summary, const analysis::Sites& sites) {
  entry[std::string(name_of(event.unit))] = summary.samples;
  entry["count"] = sites.count;
  if (event.name == "live") {
    entry["examined"] = analysis::is_examined(event);
    for (const auto& [name, value] : event.counts) entry["counts"][name] = value;
  }
  Json types = Json::array(), places = Json::array();
  for (const auto& type : sites.types) types.push_back(total_of(type, event, summary.samples));
  std::size_t listed_frames = 0;
  for (const analysis::Site& site : sites.sites) {
    add_place(places.emplace_back(total_of(site, event, summary.samples)), report, site.where,
              listed_frames);
  }
  entry["types"] = std::move(types);
  entry["sites"] = std::move(places);
}

Json deadlocks_of(const Report& report, std::span<const analysis::Deadlock> deadlocks) {
  Json all = Json::array();
  std::size_t listed_frames = 0;
  for (const auto& [links, first_seen] : deadlocks) {
    Json waits = Json::array();
    const auto name_of = [&](std::size_t i) {
      return report.profile.threads[raw(links[i % links.size()].thread)].name;
    };
    for (std::size_t i = 0; i < links.size(); ++i) {
      add_place(waits.emplace_back(Json{{"thread", name_of(i)}, {"holder", name_of(i + 1)}}),
                report, links[i].where, listed_frames);
    }
    all.push_back({{"first_seen_seconds", to_seconds(first_seen)}, {"waits", std::move(waits)}});
  }
  return all;
}

Json waits_of(const Report& report, const profile::Event& wall, const analysis::Waits& waits) {
  const std::uint64_t all = waits.running + waits.waiting + waits.idle;
  const auto name_of_thread = [&](ThreadId id) { return report.profile.threads[raw(id)].name; };
  Json root;
  root["running"] = share(waits.running, all);
  root["waiting"] = share(waits.waiting, all);
  root["idle"] = share(waits.idle, all);
  for (std::size_t i = 0; i < analysis::reason_count; ++i) {
    root["reasons"][std::string(reason_names[i].key)] = share(waits.reasons[i], waits.waiting);
  }
  if (const auto total = profile::total_cost(report.profile.sources); total.cpu_periods > 0) {
    root["cgroup"] = {{"periods", total.cpu_periods},
                      {"throttled_periods", total.throttled_periods}};
  }
  Json& idle = root["idle_threads"] = Json::array();
  for (const analysis::IdleThreads& group : waits.idle_threads) {
    idle.push_back(
        {{"name", group.name}, {"threads", group.threads}, {"share", share(group.weight, all)}});
  }
  Json& findings = root["findings"] = Json::array();
  std::size_t listed_frames = 0;
  for (const analysis::Wait& wait : waits.findings) {
    Json& entry = findings.emplace_back();
    entry["share"] = share(wait.weight, waits.waiting);
    entry["seconds"] = double(wait.weight) * to_seconds(wall.interval);
    entry["reason"] = reason_names[raw(wait.reason)].key;
    entry["thread"] = name_of_thread(wait.thread);
    entry["threads"] = wait.threads;
    add_place(entry, report, wait.where, listed_frames);
    if (wait.reason != analysis::Reason::monitor && wait.held == 0) continue;
    Json& holders = entry["holders"] = Json::array();
    for (const analysis::Holder& holder : wait.holders) {
      Json& held = holders.emplace_back();
      held["share"] = share(holder.weight, wait.held);
      held["doing"] = holder.reason ? reason_names[raw(*holder.reason)].key : "running";
      held["thread"] = name_of_thread(holder.thread);
      held["threads"] = holder.threads;
      add_place(held, report, holder.where, listed_frames);
    }
  }
  return root;
}

}  // namespace jitsight::exports
