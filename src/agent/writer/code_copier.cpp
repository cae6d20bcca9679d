#include "agent/writer/code_copier.h"

#include <map>

#include "agent/jvm/safe_memory.h"
#include "hotspot/heap/heap.h"
#include "hotspot/layout/vm_structs.h"

namespace jitsight::agent {
namespace {

// Past this a table starts again, and some code is written twice.
constexpr std::size_t max_remembered = 20'000;

template <typename Table>
Table& bounded(Table& table) {
  if (table.size() >= max_remembered) table.clear();
  return table;
}

bool copy_bytes(const Memory& memory, AddressRange from, std::string& to) {
  to.resize(from.end - from.begin);
  return memory.copy(from.begin, {reinterpret_cast<std::uint8_t*>(to.data()), to.size()}) ==
         to.size();
}

}  // namespace

// Gives the methods and scopes of one blob their numbers.
class CodeCopier::Reading {
 public:
  Reading(sampling::Catalog catalog, recording::Code& code) : catalog_(catalog), code_(code) {}

  // 0 if it cannot be read.
  MethodId id_of(Address method) {
    const auto [entry, is_new] = methods.try_emplace(method);
    if (is_new) entry->second = catalog_.method(method).value_or(sampling::KnownMethod{}).id;
    return entry->second;
  }

  // `chain` is innermost first, and mostly ends like the one before.
  std::uint32_t scope_of(std::span<const hotspot::Scope> chain) {
    std::uint32_t scope = 0;
    std::size_t depth = 0;
    for (auto link = chain.rbegin(); link != chain.rend(); ++link, ++depth) {
      const std::int32_t bci = std::max(link->bci, recording::unknown_bci);
      const Key key{scope, link->method, bci};
      if (depth == last_chain_.size() || last_chain_[depth].first != key) {
        const auto [entry, is_new] = scopes_.try_emplace(key, code_.scopes.size() + 1);
        if (is_new) code_.scopes.push_back({scope, id_of(link->method), bci});
        last_chain_.resize(depth);
        last_chain_.emplace_back(*entry);
      }
      scope = last_chain_[depth].second;
    }
    return scope;
  }

  std::map<Address, MethodId> methods;

 private:
  using Key = std::tuple<std::uint32_t, Address, std::int32_t>;

  sampling::Catalog catalog_;
  recording::Code& code_;
  std::map<Key, std::uint32_t> scopes_;
  std::vector<std::pair<Key, std::uint32_t>> last_chain_;
};

CodeCopier::CodeCopier(const sampling::CatalogSources& sources, const hotspot::VmStructs& structs,
                       recording::Writer& writer, std::size_t largest_chunk)
    : sources_(sources),
      list_(sources.vm, structs),
      pool_(sources.vm, structs),
      callees_(sources.vm, structs, pool_),
      writer_(writer),
      largest_chunk_(largest_chunk),
      access_flags_(structs.require_offset("Method::_access_flags")),
      header_bytes_(hotspot::object_header_bytes(structs)),
      scratch_(std::make_unique_for_overwrite<sampling::CatalogScratch>()),
      states_(sources.vm, structs, writer) {}

void CodeCopier::begin_file() {
  states_.begin_file();
  seen_codes_.clear();
  with_body_.clear();
  without_body_.clear();
}

bool CodeCopier::is_cached(MethodId id, Address method) const {
  const auto known = sources_.tables.methods.find(method.value);
  return known && known->id == raw(id);
}

void CodeCopier::note_method(MethodId id, Address method) {
  // The handlers' cache is far smaller, and a method that has left it comes back under a new id.
  if (without_body_.size() >= max_remembered) {
    std::erase_if(without_body_,
                  [&](auto& entry) { return !is_cached(entry.first, entry.second); });
  }
  if (!with_body_.contains(id)) without_body_[id] = method;
}

void CodeCopier::want_code(std::uint32_t compile_id, Address pc) {
  if (bounded(seen_codes_).insert(compile_id).second) wanted_codes_.push_back({compile_id, pc});
}

void CodeCopier::want_body(MethodId id) {
  if (const auto known = without_body_.extract(id)) wanted_bodies_.emplace_back(id, known.mapped());
}

bool CodeCopier::copy_wanted() {
  if (wanted_codes_.empty() && wanted_bodies_.empty()) return false;
  // The names that it sends would wait behind the backlog, and might miss the file.
  if (sources_.ring.has_backlog()) return false;
  // Each gets a Memory of its own, which may keep what it has read.
  for (const WantedCode wanted : std::exchange(wanted_codes_, {})) {
    with_safe_memory([&](const Memory& memory) { copy_code(memory, wanted); });
  }
  for (const auto& wanted : std::exchange(wanted_bodies_, {})) {
    with_safe_memory([&](const Memory& memory) { copy_body(memory, wanted.first, wanted.second); });
  }
  return true;
}

void CodeCopier::copy_code(const Memory& memory, WantedCode wanted) {
  const hotspot::Vm& vm = sources_.vm;
  const auto found = hotspot::find_blob(memory, vm, wanted.pc);
  const auto blob = found ? list_.blob_at(memory, found->header) : std::nullopt;
  if (!blob || blob->kind != hotspot::BlobKind::compiled) return void(++discarded_);
  // The JVM clears the method before it frees any class that the code mentions.
  const Address root = list_.method_of(memory, *blob);
  const auto is_alive = [&](const Memory& now) {
    return root && hotspot::blob_identity(now, vm, blob->header, true) &&
           now.read<std::uint32_t>(blob->header + vm.layout.nmethod.compile_id) ==
               wanted.compile_id &&
           list_.method_of(now, *blob) == root;
  };
  const std::size_t size = blob->code.end - blob->code.begin;
  const hotspot::DebugInfo info(memory, vm, *blob);
  if (!is_alive(memory)) return void(++discarded_);
  if (size > recording::max_code_bytes || info.size() > size) return void(++left_out_);
  // Each method that it has inlined brings its lines, its bytecodes and the names in them.
  constexpr std::size_t bytes_per_record = 64;
  if (writer_.pending_bytes() + size + bytes_per_record * info.size() > largest_chunk_)
    return void(++left_out_);

  recording::Code code{.compile_id = wanted.compile_id, .header_bytes = header_bytes_};
  if (!copy_bytes(memory, blob->code, code.bytes)) return;
  if (blob->frame_complete) code.prologue_bytes = blob->frame_complete - blob->code.begin;
  Reader reader(memory);
  code.inline_bytes = vm.layout.nmethod.stubs.of(reader, blob->header) -
                      vm.layout.nmethod.verified_entry.of(reader, blob->header);

  Reading reading({memory, sources_, *scratch_}, code);
  code.method = reading.id_of(root);
  for (std::size_t i = 0; i < info.size(); ++i) {
    const hotspot::DebugRecord record = info[i];
    const Address begin = blob->code.begin + (code.records.empty() ? 0 : code.records.back().end);
    if (record.end <= begin || record.end > blob->code.end) continue;
    const std::size_t depth = info.read_scopes(record, scratch_->scopes);
    code.records.push_back({std::uint32_t(record.end - blob->code.begin),
                            reading.scope_of(std::span(scratch_->scopes).first(depth))});
  }
  for (const Address method : list_.mentioned_methods(memory, *blob)) {
    code.mentioned.push_back(reading.id_of(method));
  }
  code.is_coarse = !sources_.all_code_has_full_records && !info.has_records_between_safepoints();
  if (code.is_coarse && vm.version < 23) {
    for (const Address method : unlisted_callees(memory, *blob, reading))
      code.mentioned.push_back(reading.id_of(method));
  }
  std::vector<recording::Body> bodies;
  for (const auto& [method, id] : reading.methods) {
    if (id == MethodId{}) return void(++(with_safe_memory(is_alive) ? left_out_ : discarded_));
    if (auto body = read_body(memory, id, method)) bodies.push_back(std::move(*body));
  }
  if (!with_safe_memory(is_alive)) return void(++discarded_);
  writer_.add(code);
  states_.note_method(memory, code.method, root);
  for (const recording::Body& body : bodies) {
    bounded(with_body_).insert(body.method);
    writer_.add(body);
  }
}

std::vector<Address> CodeCopier::unlisted_callees(const Memory& memory, const hotspot::Blob& blob,
                                                  const Reading& reading) const {
  // HotSpot's FreqInlineSize and MaxInlineSize, the limits of C2 and of C1.
  constexpr std::size_t hot_bytes = 325, small_bytes = 35;
  constexpr std::uint8_t c2_level = 4;
  const bool is_c2 =
      memory.read<std::uint8_t>(blob.header + sources_.vm.layout.nmethod.level) == c2_level;
  std::vector<Address> known;
  for (const auto& [method, id] : reading.methods) known.push_back(method);
  return callees_.find(memory, known, list_.metadata_of(memory, blob),
                       is_c2 ? hot_bytes : small_bytes);
}

void CodeCopier::copy_body(const Memory& memory, MethodId id, Address method) {
  const auto is_alive = [&](const Memory& now) {
    const auto view = hotspot::MethodView::read(now, sources_.vm, method);
    const auto known = sources_.tables.methods.find(method.value);
    return view && known && known->id == raw(id) && known->fingerprint == view->fingerprint;
  };
  if (!is_alive(memory)) return;
  states_.note_method(memory, id, method);
  const auto body = read_body(memory, id, method);
  if (!body || !with_safe_memory(is_alive)) return;
  bounded(with_body_).insert(id);
  writer_.add(*body);
}

std::optional<recording::Body> CodeCopier::read_body(const Memory& memory, MethodId id,
                                                     Address method) {
  if (with_body_.contains(id)) return std::nullopt;
  const auto view = hotspot::MethodView::read(memory, sources_.vm, method);
  constexpr std::uint8_t synchronized_flag = 0x20;
  const auto flags = memory.read<std::uint8_t>(method + access_flags_).value_or(0);
  recording::Body body{.method = id, .is_synchronized = (flags & synchronized_flag) != 0};
  if (!view || !copy_bytes(memory, view->bytecodes, body.bytecodes)) return std::nullopt;
  for (const Bytecode bytecode : split_bytecodes(body.bytecodes)) {
    const auto entry = pool_.entry(memory, *view, bytecode);
    if (!entry) continue;
    body.references.push_back({bytecode.bci, text_of(memory, entry->holder),
                               text_of(memory, entry->name), text_of(memory, entry->descriptor),
                               entry->field_offset, entry->is_volatile});
  }
  return body;
}

std::string CodeCopier::text_of(const Memory& memory, Address symbol) {
  constexpr std::size_t longest = 1024;
  const auto room = std::span(scratch_->bytes).first(longest);
  const auto length = symbol ? hotspot::copy_symbol(memory, sources_.vm, symbol, room) : 0;
  return {room.begin(), room.begin() + std::ptrdiff_t(length.value_or(0))};
}

}  // namespace jitsight::agent
