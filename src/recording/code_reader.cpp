#include "recording/record_reader.h"

namespace jitsight::recording::reading {

void take(const Record<BodyField>& record, Contents& contents) {
  using F = BodyField;
  Body body{record.number<MethodId>(F::method),
            record.text(F::bytecodes),
            {},
            record.number<bool>(F::synchronized)};
  if (body.bytecodes.size() > max_bytecode_bytes) throw Malformed();
  const std::string names = record.text(F::names);
  std::size_t start = 0;
  const auto next_name = [&] {
    const std::size_t end = names.find('\0', start);
    if (end == std::string::npos) throw Malformed();
    const std::size_t first = std::exchange(start, end + 1);
    return names.substr(first, end - first);
  };
  const auto numbers = record.packed(F::references);
  body.references.reserve(numbers.size() / 2);
  for (std::size_t i = 0; i + 1 < numbers.size(); i += 2) {
    body.references.push_back({std::uint16_t(numbers[i]), next_name(), next_name(), next_name(),
                               std::uint32_t(numbers[i + 1] / 2), numbers[i + 1] % 2 != 0});
  }
  contents.bodies.push_back(std::move(body));
}

void take(const Record<CodeField>& record, Contents& contents) {
  using F = CodeField;
  Code code{record.number<std::uint32_t>(F::compile_id), record.number<MethodId>(F::method),
            record.number<std::uint8_t>(F::header_bytes),
            record.number<std::uint32_t>(F::prologue_bytes), record.text(F::bytes)};
  if (code.bytes.size() > max_code_bytes) throw Malformed();

  const auto scopes = record.packed(F::scopes);
  std::vector<std::size_t> depths{0};
  for (std::size_t i = 0; i + 2 < scopes.size(); i += 3) {
    if (scopes[i] >= depths.size() || depths[scopes[i]] == max_scopes) throw Malformed();
    depths.push_back(depths[scopes[i]] + 1);
    code.scopes.push_back({std::uint32_t(scopes[i]), MethodId(scopes[i + 1]),
                           std::int32_t(scopes[i + 2] - bci_bias)});
  }
  const auto records = record.packed(F::records);
  std::uint32_t end = 0;
  for (std::size_t i = 0; i + 1 < records.size(); i += 2) {
    if (records[i] > code.bytes.size() - end || records[i + 1] >= depths.size()) throw Malformed();
    end += records[i];
    code.records.push_back({end, std::uint32_t(records[i + 1])});
  }
  for (const std::uint64_t method : record.packed(F::mentioned))
    code.mentioned.push_back(MethodId(method));
  code.is_coarse = record.number<bool>(F::coarse);
  code.inline_bytes = record.number<std::uint32_t>(F::inline_bytes);
  contents.codes.push_back(std::move(code));
}

void take(const Record<MethodStateField>& record, Contents& contents) {
  using F = MethodStateField;
  contents.method_states.push_back(
      {record.number<MethodId>(F::method), record.number<bool>(F::refused_by_c1),
       record.number<bool>(F::refused_by_c2), record.number<bool>(F::refused_for_osr),
       record.text(F::trap_reason), record.number<std::uint32_t>(F::traps)});
}

}  // namespace jitsight::recording::reading
