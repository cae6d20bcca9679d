#include "agent/writer/stack_table.h"

namespace jitsight::agent {
namespace {

using recording::PlaceKind;
using sampling::as_text;
using sampling::Break;
using sampling::FrameWord;

static_assert(sampling::entry_bci == recording::entry_bci &&
              sampling::unknown_bci == recording::unknown_bci);

// Past these the tables start again. That writes some records twice, and loses nothing.
constexpr std::size_t max_places = 90'000, max_stacks = 190'000;
constexpr std::uint32_t wanted_callers = 4;

std::string explain(Break reason) {
  switch (reason) {
    case Break::unknown_code: return "unknown code";
    case Break::native_frame: return "native frame";
    case Break::compiled_frame: return "compiled frame";
    case Break::interpreted_frame: return "interpreted frame";
    case Break::stub_frame: return "stub frame";
    case Break::entry_frame: return "entry frame";
    case Break::return_address: return "return address";
    case Break::deoptimization: return "deoptimization";
    case Break::unreadable_method: return "unreadable method";
  }
  return "";
}

PlaceKind place_kind(sampling::SiteKind kind) {
  constexpr PlaceKind kinds[] = {PlaceKind::c1, PlaceKind::c2, PlaceKind::native_wrapper,
                                 PlaceKind::stub};
  return kinds[raw(kind)];
}

}  // namespace

void StackTable::define_method(sampling::Bytes message) {
  const auto head = sampling::take<sampling::MethodMessage>(message);
  recording::Method method;
  method.id = head.id;
  for (std::uint32_t i = 0; i < head.line_count; ++i) {
    const auto line = sampling::take<hotspot::Line>(message);
    method.lines.push_back({line.bci, line.line});
  }
  const std::uint16_t* length = head.text_lengths;
  for (std::string* text :
       {&method.holder, &method.name, &method.descriptor, &method.source_file}) {
    *text = as_text(message.first(*length));
    message = message.subspan(*length++);
  }
  writer_.add(method);
  if (code_) code_->note_method(head.id, head.method);
  if (packages_) packages_->note_method(method.holder, head.method);
  if (outside_jdk_.size() > max_places) outside_jdk_.clear();
  if (!is_jdk_class(method.holder)) outside_jdk_.intern(raw(head.id), [&] { return head.id; });
}

void StackTable::define_site(sampling::Bytes message) {
  const auto head = sampling::take<sampling::SiteMessage>(message);
  recording::Place place{.id = head.id,
                         .kind = place_kind(head.kind),
                         .offset = head.offset,
                         .compile_id = head.compile_id,
                         .at_call = head.at_call,
                         .coarse = head.coarse};
  if (place.kind == PlaceKind::stub) {
    const std::string_view text = as_text(message), blob = text.substr(0, text.find('\0'));
    place.name = stub_names_.name_at(head.pc, blob);
    if (blob != text) place.receiver = text.substr(blob.size() + 1);
  } else {
    for (const auto scope : sampling::view_as<sampling::SiteScope>(message)) {
      place.scopes.push_back({scope.method, scope.bci});
    }
  }
  writer_.add(place);
  const bool is_compiled = place.kind == PlaceKind::c1 || place.kind == PlaceKind::c2;
  if (code_ && is_compiled && head.is_innermost) code_->want_code(head.compile_id, head.pc);
  if (head.is_innermost) return;

  if (callers_.size() > max_places) callers_.clear();
  std::uint32_t rank = 0;
  for (auto scope = place.scopes.rbegin(); scope != place.scopes.rend() && rank < wanted_callers;
       ++scope) {
    if (outside_jdk_.find(raw(scope->method)) == scope->method)
      callers_.intern(pair_key(raw(place.id), rank++), [&] { return scope->method; });
  }
}

void StackTable::want_callers(std::span<const FrameWord> frames) {
  if (!code_) return;
  std::uint32_t left = wanted_callers;
  const auto want = [&](MethodId method) {
    if (method == MethodId{} || left == 0) return false;
    code_->want_body(method);
    --left;
    return true;
  };
  for (auto frame = frames.begin(); frame != frames.end() && left > 0; ++frame) {
    if (frame->kind() == FrameWord::Kind::interpreted) want(outside_jdk_.find(frame->id()));
    if (frame->kind() != FrameWord::Kind::site) continue;
    for (std::uint32_t rank = 0; want(callers_.find(pair_key(frame->id(), rank)));) ++rank;
  }
}

recording::Place StackTable::describe(FrameWord frame) {
  using Kind = FrameWord::Kind;
  const MethodId method{frame.id()};
  switch (frame.kind()) {
    case Kind::interpreted:
      return {.kind = PlaceKind::interpreted, .scopes = {{method, frame.bci()}}};
    case Kind::interpreted_native:
      return {.kind = PlaceKind::native_wrapper, .scopes = {{method, recording::unknown_bci}}};
    case Kind::codelet:
      return {.kind = PlaceKind::stub,
              .name = "Interpreter: " + sources_.vm.interpreter.codelets[frame.id()].name};
    case Kind::library:
      return {.kind = PlaceKind::library,
              .library = libraries_.note_place(frame.image(), frame.offset()),
              .offset = frame.offset()};
    case Kind::kernel:
      return {.kind = PlaceKind::library,
              .library = libraries_.note_kernel_place(frame.bits()),
              .offset = frame.bits()};
    case Kind::broken: return {.kind = PlaceKind::broken, .name = explain(Break(frame.id()))};
    case Kind::partial: return {.kind = PlaceKind::partial};
    case Kind::truncated: return {.kind = PlaceKind::truncated};
    default: return {.kind = PlaceKind::unknown};
  }
}

PlaceId StackTable::place_of(FrameWord frame) {
  if (frame.kind() == FrameWord::Kind::site) return PlaceId{frame.id()};
  return places_.intern(frame.bits(), [&] {
    recording::Place place = describe(frame);
    place.id = sources_.tables.next_place();
    writer_.add(place);
    return place.id;
  });
}

StackId StackTable::intern(std::span<const FrameWord> frames) {
  if (places_.size() > max_places) places_.clear();
  if (stacks_.size() > max_stacks) stacks_.clear();

  // A codelet may lie above it.
  for (const FrameWord leaf : frames.first(std::min<std::size_t>(2, frames.size()))) {
    if (code_ && leaf.kind() == FrameWord::Kind::interpreted) code_->want_body(MethodId{leaf.id()});
  }

  auto frame = frames.rbegin();
  auto shared = last_stack_.begin();
  for (; frame != frames.rend() && shared != last_stack_.end() && shared->frame == *frame; ++frame)
    ++shared;
  last_stack_.erase(shared, last_stack_.end());

  StackId stack = last_stack_.empty() ? StackId{} : last_stack_.back().stack;
  for (; frame != frames.rend(); ++frame) {
    const PlaceId place = place_of(*frame);
    stack = stacks_.intern(pair_key(raw(stack), raw(place)),
                           [&] { return writer_.add_stack(stack, place); });
    last_stack_.push_back({*frame, stack});
  }
  return stack;
}

}  // namespace jitsight::agent
