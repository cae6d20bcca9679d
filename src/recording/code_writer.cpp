#include "recording/definitions.h"
#include "recording/record_writer.h"
#include "recording/writer.h"

namespace jitsight::recording {

using writing::Record;

void Writer::add(const Body& body) {
  if (definitions_) definitions_->need(body.method);
  using F = BodyField;
  std::string names;
  for (const Reference& reference : body.references) {
    for (const std::string* name : {&reference.holder, &reference.name, &reference.descriptor}) {
      names.append(*name).push_back('\0');
    }
  }
  Record<F>(payload_, ChunkField::body)
      .number(F::method, raw(body.method))
      .text(F::bytecodes, body.bytecodes)
      .packed(F::references, body.references,
              [](const Reference& reference, auto& numbers) {
                numbers.add_element(reference.bci);
                numbers.add_element(2 * std::uint64_t{reference.offset} + reference.is_volatile);
              })
      .text(F::names, names)
      .number(F::synchronized, body.is_synchronized);
}

void Writer::add(const Code& code) {
  if (definitions_) definitions_->note(code);
  using F = CodeField;
  std::uint32_t last_end = 0;
  Record<F>(payload_, ChunkField::code)
      .number(F::compile_id, code.compile_id)
      .number(F::method, raw(code.method))
      .number(F::header_bytes, code.header_bytes)
      .number(F::prologue_bytes, code.prologue_bytes)
      .text(F::bytes, code.bytes)
      .packed(F::scopes, code.scopes,
              [](InlinedScope scope, auto& numbers) {
                numbers.add_element(scope.caller);
                numbers.add_element(raw(scope.method));
                numbers.add_element(scope.bci + bci_bias);
              })
      .packed(F::records, code.records,
              [&](DebugRecord record, auto& numbers) {
                numbers.add_element(record.end - std::exchange(last_end, record.end));
                numbers.add_element(record.scope);
              })
      .column(F::mentioned, code.mentioned, [](MethodId method) { return raw(method); })
      .number(F::coarse, code.is_coarse)
      .number(F::inline_bytes, code.inline_bytes);
}

void Writer::add(const MethodState& state) {
  if (definitions_) definitions_->need(state.method);
  using F = MethodStateField;
  Record<F>(payload_, ChunkField::method_state)
      .number(F::method, raw(state.method))
      .number(F::refused_by_c1, state.refused_by_c1)
      .number(F::refused_by_c2, state.refused_by_c2)
      .number(F::refused_for_osr, state.refused_for_osr)
      .text(F::trap_reason, state.trap_reason)
      .number(F::traps, state.traps);
}

}  // namespace jitsight::recording
