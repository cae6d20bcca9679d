#include "agent/perfmap/code_reader.h"

namespace jitsight::agent {

using perfbridge::Code;
using perfbridge::Detail;

std::optional<Code> CodeReader::read_method(const Memory& memory, const hotspot::Blob& blob) {
  seen_.clear();
  lines_.clear();
  Code code{.range = blob.code};
  if (!index_of(memory, list_.method_of(memory, blob), code) || !read_bytes(memory, code)) {
    return std::nullopt;
  }
  if (detail_ != Detail::name) read_stretches(memory, blob, code);
  return code;
}

std::optional<Code> CodeReader::read_stub(const Memory& memory, AddressRange range,
                                          std::string name) const {
  Code code{.range = range, .stub_name = std::move(name)};
  if (!read_bytes(memory, code)) return std::nullopt;
  return code;
}

bool CodeReader::read_bytes(const Memory& memory, Code& code) const {
  // Far above any real blob, and a bound on what a half-written header can make us allocate.
  constexpr std::int64_t largest = 16 << 20;
  const std::int64_t size = code.range.end - code.range.begin;
  if (size > largest) return false;
  if (detail_ != Detail::lines) return true;
  code.bytes.resize(size);
  const std::span to(reinterpret_cast<std::uint8_t*>(code.bytes.data()), code.bytes.size());
  return memory.copy(code.range.begin, to) == to.size();
}

void CodeReader::read_stretches(const Memory& memory, const hotspot::Blob& blob, Code& code) {
  const hotspot::DebugInfo info(memory, vm_, blob);
  // No two records end at the same byte.
  if (info.size() > std::size_t(code.range.end - code.range.begin)) return;
  code.stretches.reserve(info.size());
  code.frames.reserve(info.size());
  Address begin = code.range.begin;
  for (std::size_t i = 0; i < info.size(); ++i) {
    const hotspot::DebugRecord record = info[i];
    if (record.end <= begin || record.end > code.range.end) continue;
    begin = record.end;
    const auto first = std::uint32_t(code.frames.size());
    for (const hotspot::Scope scope : std::span(scopes_).first(info.read_scopes(record, scopes_))) {
      if (!add_frame(memory, scope, code)) {
        code.frames.resize(first);
        break;
      }
      if (detail_ == Detail::lines && code.frames.back().line != 0) break;
    }
    code.stretches.push_back({record.end, first, std::uint32_t(code.frames.size()) - first});
  }
}

// The line is that of the nearest entry at or before the bytecode, and the method's entry counts as
// its first bytecode. HotSpot: Method::line_number_from_bci, share/oops/method.cpp.
bool CodeReader::add_frame(const Memory& memory, hotspot::Scope scope, Code& code) {
  const auto index = index_of(memory, scope.method, code);
  if (!index) return false;
  hotspot::Line best{0, 0};
  for (std::size_t i = seen_[*index].first_line; i < seen_[*index].end_line; ++i) {
    if (lines_[i].bci <= std::max(scope.bci, 0) && lines_[i].bci >= best.bci) best = lines_[i];
  }
  code.frames.push_back({*index, best.line});
  return true;
}

std::optional<std::uint32_t> CodeReader::index_of(const Memory& memory, Address method,
                                                  Code& code) {
  const auto known = std::ranges::find(seen_, method, &Seen::method);
  if (known != seen_.end()) return known - seen_.begin();

  const auto view = hotspot::MethodView::read(memory, vm_, method);
  if (!view) return std::nullopt;
  // An inlined method gives a line table only its file.
  const bool named = seen_.empty() || detail_ != Detail::lines;
  auto holder = text_of(memory, view->holder_name);
  auto name = named ? text_of(memory, view->name) : "";
  auto descriptor = named ? text_of(memory, view->descriptor) : "";
  if (!holder || !name || !descriptor) return std::nullopt;
  const Address file = view->source_file(memory, vm_);

  // A map names only a method's first line.
  const std::size_t most_lines = detail_ == Detail::lines ? 65'536 : 1;
  const std::size_t first = lines_.size();
  hotspot::LineReader lines(memory, vm_, *view);
  for (auto line = lines.next(); file && line && lines_.size() < first + most_lines;
       line = lines.next()) {
    lines_.push_back(*line);
  }
  seen_.push_back({method, first, lines_.size()});
  code.methods.push_back({std::move(*holder), std::move(*name), std::move(*descriptor),
                          file ? text_of(memory, file).value_or("") : "",
                          lines_.size() > first ? lines_[first].line : std::uint16_t{0}});
  return seen_.size() - 1;
}

std::optional<std::string> CodeReader::text_of(const Memory& memory, Address symbol) {
  const auto length = hotspot::copy_symbol(memory, vm_, symbol, symbol_);
  if (!length) return std::nullopt;
  return std::string(reinterpret_cast<const char*>(symbol_.data()), *length);
}

}  // namespace jitsight::agent
