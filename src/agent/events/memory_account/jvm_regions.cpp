#include "agent/events/memory_account/jvm_regions.h"

#include <map>
#include <set>
#include <unordered_set>

#include "base/text.h"
#include "hotspot/layout/boot_classes.h"

namespace jitsight::agent {
namespace {

Address pointer_at(const Memory& memory, Address address) {
  return memory.address_at(address).value_or(Address{});
}

bool has_loader_of_its_own(const Memory& memory, const hotspot::Vm& vm, Address klass) {
  std::array<std::uint8_t, 1024> bytes{};
  const auto length =
      hotspot::copy_symbol(memory, vm, pointer_at(memory, klass + vm.layout.klass_name), bytes);
  const std::string_view name(reinterpret_cast<const char*>(bytes.data()), length.value_or(0));
  return contains(name, "$$Lambda") ||
         starts_with_any(name, {"[", "java/lang/invoke/", "sun/reflect/", "jdk/internal/"});
}

// A table of the collector has a fixed ratio to the heap, and some object of the JVM has its start
// beside its end, its bytes or its words.
class TableSearch {
 public:
  TableSearch(const Memory& memory, const ResidentPages& pages, AddressRange heap,
              std::uint64_t heap_bytes, bool has_bitmap_regions)
      : memory_(memory),
        pages_(pages),
        heap_(heap),
        heap_bytes_(heap_bytes),
        has_bitmap_regions_(has_bitmap_regions) {}

  // Breadth first, through at most `depth` pointers.
  void search(AddressRange root, int depth) {
    constexpr std::size_t most_objects = 20'000, object_bytes = 512;
    std::vector<AddressRange> level{root};
    for (std::unordered_set<std::uint64_t> seen; !level.empty(); --depth) {
      for (const AddressRange object : std::exchange(level, {})) {
        for (Address at = object.begin; at < object.end; at = at + 8) {
          const Address target = pointer_at(memory_, at);
          if (target.value % 8 != 0 || heap_.contains(target) || !is_anonymous(target)) continue;
          if (target.value % pages_.page_bytes() == 0) {
            note_table(target, at, object.begin == root.begin);
          } else if (depth > 0 && seen.size() < most_objects && pages_.has(target) &&
                     seen.insert(target.value).second) {
            level.push_back({target, target + object_bytes});
          }
        }
      }
    }
  }

  std::set<std::pair<Address, Address>> tables;

 private:
  bool is_anonymous(Address address) const {
    const Mapping* mapping = find_mapping(pages_.mappings(), address);
    return mapping && mapping->path.empty();
  }

  void note_table(Address start, Address field, bool in_collector) {
    const std::uint64_t before = pointer_at(memory_, field - 8).value,
                        after = pointer_at(memory_, field + 8).value;
    const auto is_about = [&](std::uint64_t bytes, std::uint64_t ratio) {
      return bytes >= heap_bytes_ / ratio &&
             bytes <= heap_bytes_ / ratio * 33 / 32 + pages_.page_bytes();
    };
    // A VirtualSpace, a card table, or the MemRegion of Shenandoah's bitmap. Elsewhere than in the
    // collector itself, a thread's stack base and size could pass for that.
    const std::uint64_t bytes = is_about(before, 512) ? before
                                : in_collector && has_bitmap_regions_ &&
                                        (is_about(8 * after, 32) || is_about(8 * after, 64))
                                    ? 8 * after
                                    : after - start.value;
    if (bytes >= heap_bytes_ / 4096 && bytes <= heap_bytes_ / 16 &&
        bytes % pages_.page_bytes() == 0 && is_anonymous({start.value + bytes - 1}))
      tables.emplace(start, Address{start.value + bytes});
  }

  const Memory& memory_;
  const ResidentPages& pages_;
  const AddressRange heap_;
  const std::uint64_t heap_bytes_;
  const bool has_bitmap_regions_;
};

}  // namespace

ClassCensus count_classes(const Memory& memory, const Jvm& jvm, const ResidentPages& pages) {
  // Metaspace is committed in granules. What follows a class, such as profiles, is in chunks.
  constexpr std::uint64_t most_classes = 2'000'000, granule = 64 << 10, largest_chunk = 4 << 20;
  const hotspot::Vm& vm = jvm.vm();
  hotspot::BootClasses boot(memory, jvm.structs(), vm);
  const hotspot::Offset subclass = boot.statics.offset("Klass::_subklass"),
                        sibling = boot.statics.offset("Klass::_next_sibling"),
                        loader = boot.statics.offset("InstanceKlass::_class_loader_data"),
                        layout = boot.statics.offset("Klass::_layout_helper");
  ClassCensus census;
  std::unordered_set<std::uint64_t> loaders, granules;
  std::vector<Address> left{boot.named("java/lang/Object")};
  for (std::uint64_t steps = 0; !left.empty() && steps < most_classes; ++steps) {
    const Address klass = left.back();
    left.pop_back();
    for (const hotspot::Offset link : {subclass, sibling}) {
      if (const Address next = pointer_at(memory, klass + link)) left.push_back(next);
    }
    if (memory.read<std::int32_t>(klass + layout).value_or(0) <= 0) continue;  // An array's.
    ++census.classes;
    granules.insert({klass.value & -granule,
                     pointer_at(memory, klass + vm.layout.klass_pool).value & -granule});
    if (loaders.insert(pointer_at(memory, klass + loader).value).second &&
        !has_loader_of_its_own(memory, vm, klass))
      ++census.loaders;
  }
  std::map<const Mapping*, AddressRange> ranges;
  for (const std::uint64_t start : granules) {
    const Mapping* mapping = find_mapping(pages.mappings(), {start + granule / 2});
    if (!mapping || !mapping->is_anonymous()) continue;
    census.granules.push_back({start + granule / 2});
    AddressRange& range = ranges.try_emplace(mapping, AddressRange{{start}, {start}}).first->second;
    range = {std::max(std::min(range.begin, Address{start}), mapping->range.begin),
             std::min(std::max(range.end, Address{start + largest_chunk}), mapping->range.end)};
  }
  for (const auto& [mapping, range] : ranges) census.metaspace.push_back(range);
  std::ranges::sort(census.granules);
  return census;
}

std::vector<AddressRange> find_gc_tables(const Memory& memory, const Jvm& jvm,
                                         const ResidentPages& pages, AddressRange heap,
                                         std::span<const Address> metadata) {
  constexpr std::int64_t collector_bytes = 16 << 10, static_bytes = 1 << 20;
  const hotspot::VmStructs& structs = jvm.structs();
  const Address variable = hotspot::Statics(memory, structs).where("Universe::_collectedHeap");
  const Address heap_bytes = hotspot::exported(structs.flag("MaxHeapSize"), "MaxHeapSize").value;
  TableSearch search(memory, pages, heap, pointer_at(memory, heap_bytes).value,
                     structs.flag_is_on("UseShenandoahGC"));
  const Address collector = pointer_at(memory, variable);
  search.search({collector, collector + collector_bytes}, 3);
  if (const auto barriers = structs.address_of("BarrierSet::_barrier_set"))
    search.search({*barriers, *barriers + 8}, 2);
  // PSParallelCompact has its tables in static fields.
  const Mapping* statics = find_mapping(pages.mappings(), variable);
  if (statics && structs.flag_is_on("UseParallelGC"))
    search.search({statics->range.begin, std::min(statics->range.end, variable + static_bytes)}, 1);

  std::vector<AddressRange> tables;
  for (const auto& [begin, end] : search.tables) {
    const AddressRange table{begin, end};
    if (std::ranges::none_of(metadata, [&](Address one) { return table.contains(one); }))
      tables.push_back(table);
  }
  return tables;
}

}  // namespace jitsight::agent
