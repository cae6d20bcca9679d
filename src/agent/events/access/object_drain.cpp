#include "agent/events/access/object_drain.h"

namespace jitsight::agent {
namespace {

using namespace std::chrono_literals;
using recording::Access;
using recording::Relation;
using sampling::take;

// Past these the tables start again.
constexpr std::size_t max_sites = 65'536, max_lines = 4096;

// Stores that lie further apart do not fight over a cache line.
constexpr Nanos sharing_window = 200ms;

Relation relation_of(const sampling::StoreMessage& one, const sampling::StoreMessage& other) {
  if (one.bytes.begin < other.bytes.end && other.bytes.begin < one.bytes.end)
    return Relation::same_bytes;
  if (!one.object || !other.object) return Relation::unknown;
  return one.object == other.object ? Relation::same_object : Relation::neighbours;
}

}  // namespace

void ObjectDrain::define_member(sampling::Bytes message) {
  const auto head = take<sampling::MemberMessage>(message);
  const std::string_view names = sampling::as_text(message);
  writer_.add(recording::Member{head.id, head.kind, std::string(names.substr(0, head.type_length)),
                                std::string(names.substr(head.type_length))});
}

void ObjectDrain::define_site(sampling::SiteKey site, StackId stack) {
  if (sites_.size() >= max_sites) older_sites_ = std::exchange(sites_, {});
  sites_[site] = stack;
}

void ObjectDrain::carry_over(recording::StackCarrier& carrier,
                             const sampling::SampledObjects& sampled) {
  auto all_sites = std::exchange(sites_, {});
  all_sites.merge(std::exchange(older_sites_, {}));
  sampled.for_each_site([&](sampling::SiteKey site) { sites_.insert(all_sites.extract(site)); });
  for (auto& [site, stack] : sites_) carrier.carry(stack);

  const Nanos oldest = now() - sharing_window;
  std::erase_if(lines_, [&](auto& line) { return line.second.latest.message.head.time < oldest; });
  for (auto& [address, line] : lines_) {
    carrier.carry(line.latest.stack);
    carrier.carry(line.by_another.stack);
  }
}

Access ObjectDrain::row_of(const sampling::AccessHead& head, sampling::Bytes frames) {
  ++samples_;
  return {.time = drain_.since_origin(head.time),
          .thread = head.thread,
          .second = drain_.stack_of(frames),
          .member = head.member};
}

void ObjectDrain::add_object(sampling::Bytes message) {
  const auto object = take<sampling::ObjectMessage>(message);
  Access row = row_of(object.head, message);
  row.writes = object.writes ? Access::second_writes : 0;
  for (const auto* sites : {&older_sites_, &sites_}) {
    if (const auto found = sites->find(object.site); found != sites->end())
      row.first = found->second;
  }
  if (row.first != StackId{}) {
    row.site = object.evidence;
    define_site(object.site, row.first);
  }
  if (object.events & sampling::bit(Event::objects))
    writer_.add_access(event_name(Event::objects), row);
  row.page_node = object.page_node;
  row.cpu_node = object.cpu_node;
  if (object.events & sampling::bit(Event::numa)) writer_.add_access(event_name(Event::numa), row);
}

void ObjectDrain::add_reuse(sampling::Bytes message,
                            const std::map<std::uint16_t, StackId>& first_accesses) {
  const auto reuse = take<sampling::ReuseMessage>(message);
  Access row = row_of(reuse.head, message);
  row.weight = reuse.weight;
  row.first = first_accesses.at(reuse.watch);
  row.writes = (reuse.first_writes ? Access::first_writes : 0) |
               (reuse.second_writes ? Access::second_writes : 0);
  row.gap = reuse.gap;
  writer_.add_access(event_name(Event::reuse), row);
}

void ObjectDrain::add_store(sampling::Bytes message) {
  const auto store = take<sampling::StoreMessage>(message);
  Access row = row_of(store.head, message);
  if (lines_.size() >= max_lines) lines_.clear();
  Line& line = lines_[store.bytes.begin.value / sampling::cache_line_bytes];
  if (line.latest.message.head.thread != row.thread) line.by_another = line.latest;
  line.latest = {store, row.second};

  const auto& [earlier, earlier_stack] = line.by_another;
  if (earlier_stack == StackId{} || earlier.collection_stamp != store.collection_stamp ||
      store.head.time - earlier.head.time > sharing_window)
    return;
  row.first = earlier_stack;
  row.writes = Access::first_writes | Access::second_writes;
  row.first_member = earlier.head.member;
  row.first_thread = earlier.head.thread;
  row.relation = relation_of(earlier, store);
  row.distance = std::abs(store.bytes.begin - earlier.bytes.begin);
  writer_.add_access(event_name(Event::false_sharing), row);
}

}  // namespace jitsight::agent
