#include "export/jfr/pools.h"

#include <algorithm>

namespace jitsight::exports::jfr {
namespace {

using recording::PlaceKind;

constexpr std::uint64_t no_modifiers = 0, not_hidden = 0;

// The names that the JDK uses, numbered from 1.
constexpr std::string_view frame_types[] = {"Interpreted", "JIT compiled", "Inlined", "Native"};

std::uint64_t frame_type_of(profile::Kind kind) {
  switch (kind) {
    case profile::Kind::interpreted: return 1;
    case profile::Kind::c1:
    case profile::Kind::c2: return 2;
    case profile::Kind::inlined: return 3;
    default: return 4;
  }
}

bool is_type(const profile::Place& place) {
  return place.kind == PlaceKind::allocated_type || place.kind == PlaceKind::lock_type;
}

std::string with_slashes(std::string_view dotted) {
  std::string name(dotted);
  std::ranges::replace(name, '.', '/');
  return name;
}

// "java.lang.String[]" becomes "[Ljava/lang/String;".
std::string internal_name_of_type(std::string_view type) {
  static const std::map<std::string_view, std::string> primitives{
      {"boolean", "Z"}, {"byte", "B"}, {"char", "C"},  {"short", "S"},
      {"int", "I"},     {"long", "J"}, {"float", "F"}, {"double", "D"}};
  std::string brackets;
  for (; type.ends_with("[]"); type.remove_suffix(2)) brackets += '[';
  if (brackets.empty()) return with_slashes(type);
  const auto primitive = primitives.find(type);
  return brackets +
         (primitive != primitives.end() ? primitive->second : "L" + with_slashes(type) + ";");
}

// Readers take a descriptor apart without checking it, and a damaged recording may hold any text.
bool is_well_formed(std::string_view descriptor) {
  const std::size_t close = descriptor.rfind(')');
  if (!descriptor.starts_with('(') || close == std::string_view::npos) return false;
  for (std::size_t i = 1; i < close; ++i) {
    i = descriptor.find_first_not_of('[', i);
    if (descriptor[i] == 'L') i = descriptor.find(';', i);
    if (i >= close) return false;
  }
  return close + 1 < descriptor.size();
}

}  // namespace

Pools::Pools(const profile::Profile& profile)
    : profile_(profile),
      sampled_stacks_(profile.stacks.size()),
      known_methods_(profile.methods.size()),
      frames_(profile.places.size()),
      types_(profile.places.size()) {
  for (std::size_t i = 0; i < std::size(frame_types); ++i)
    add(Type::frame_type, i + 1, frame_types[i]);
  add(Type::thread_state, raw(State::runnable), "STATE_RUNNABLE");
  add(Type::thread_state, raw(State::sleeping), "STATE_SLEEPING");
  add(Type::thread_state, raw(State::blocked), "STATE_BLOCKED_ON_MONITOR_ENTER");
  add_threads();

  std::vector<bool> reached(profile.stacks.size());
  for (const profile::Event& event : profile.events) {
    for (const profile::Sample& sample : event.samples) {
      reached[raw(sample.stack)] = true;
      sampled_stacks_[raw(trace_of(sample))] = true;
    }
  }
  for (std::size_t i = reached.size() - 1; i > 0; --i) {
    if (!reached[i]) continue;
    reached[raw(profile.stacks[i].parent)] = true;
    add_place(profile.stacks[i].place);
  }
}

StackId Pools::trace_of(const profile::Sample& sample) const {
  const profile::Stack leaf = profile_.stacks[raw(sample.stack)];
  return is_type(profile_.places[raw(leaf.place)]) ? leaf.parent : sample.stack;
}

std::uint32_t Pools::class_of(const profile::Sample& sample) const {
  return types_[raw(profile_.stacks[raw(sample.stack)].place)];
}

void Pools::for_each_piece(const Use& use) const {
  constexpr std::size_t piece_bytes = 1 << 20;
  Pool piece;
  Bytes frames;
  for (std::uint32_t id = 1; id < sampled_stacks_.size(); ++id) {
    if (!sampled_stacks_[id]) continue;
    std::size_t depth = 0;
    bool truncated = false;
    frames.data.clear();
    for (std::uint32_t at = id; at != 0; at = raw(profile_.stacks[at].parent)) {
      const std::uint32_t place = raw(profile_.stacks[at].place);
      const PlaceKind kind = profile_.places[place].kind;
      truncated = kind == PlaceKind::truncated || kind == PlaceKind::broken;
      depth += profile_.places[place].frame_count;
      frames.append(frames_[place]);
    }
    piece.entries.add(id, truncated, depth).append(frames.data);
    ++piece.count;
    if (piece.entries.data.size() < piece_bytes) continue;
    use(Type::stack_trace, piece.count, piece.entries.data);
    piece = {};
  }
  if (piece.count > 0) use(Type::stack_trace, piece.count, piece.entries.data);
  for (const auto& [type, pool] : pools_) use(type, pool.count, pool.entries.data);
}

std::uint32_t Pools::symbol(const std::string& text) {
  const auto [entry, is_new] = symbols_.try_emplace(text, symbols_.size() + 1);
  if (is_new) add(Type::symbol, entry->second, text);
  return entry->second;
}

std::uint32_t Pools::add_class(const std::string& name) {
  const auto [entry, is_new] = classes_.try_emplace(name, classes_.size() + 1);
  if (!is_new) return entry->second;
  std::uint32_t package = null;
  if (const auto slash = name.rfind('/'); slash != std::string::npos && name.front() != '[') {
    const auto [known, is_first] =
        packages_.try_emplace(name.substr(0, slash), packages_.size() + 1);
    if (is_first) add(Type::package, known->second, symbol(known->first));
    package = known->second;
  }
  add(Type::java_class, entry->second, null, symbol(name), package, no_modifiers);
  return entry->second;
}

// Code that is no Java method becomes one of a class that is named after its library.
void Pools::add_method(MethodId id) {
  if (known_methods_[raw(id)]) return;
  known_methods_[raw(id)] = true;
  const profile::Method& method = profile_.methods[raw(id)];
  const std::size_t dot = method.descriptor.empty() ? std::string::npos : method.name.rfind('.');
  const bool is_java = dot != std::string::npos;
  const std::uint32_t holder =
      add_class(is_java ? with_slashes(method.name.substr(0, dot)) : method.file);
  const std::uint32_t name = symbol(is_java ? method.name.substr(dot + 1) : method.name);
  add(Type::method, raw(id) + 1, holder, name,
      symbol(is_well_formed(method.descriptor) ? method.descriptor : "()V"), no_modifiers,
      not_hidden);
}

void Pools::add_place(PlaceId id) {
  if (!frames_[raw(id)].empty()) return;
  const auto frames = profile_.frames_of(id);
  if (is_type(profile_.places[raw(id)])) {
    types_[raw(id)] = add_class(internal_name_of_type(profile_.method_of(frames.front()).type));
  }
  constexpr std::uint32_t unknown_line = -1;
  Bytes bytes;
  for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) {
    add_method(frame->method);
    bytes.add(raw(frame->method) + 1, frame->line == 0 ? unknown_line : frame->line,
              std::max(frame->bci, 0), frame_type_of(frame->kind));
  }
  frames_[raw(id)] = std::move(bytes.data);
}

// Readers know a Java thread by an id above 0. Recordings have only the kernel's.
void Pools::add_threads() {
  for (std::size_t i = 0; i < profile_.threads.size(); ++i) {
    const profile::Thread& thread = profile_.threads[i];
    const auto tid = std::uint32_t(thread.tid);
    if (thread.java) {
      add(Type::thread, i + 1, thread.name, tid, thread.name, tid, null);
    } else {
      add(Type::thread, i + 1, thread.name, tid, null, null, null);
    }
  }
}

}  // namespace jitsight::exports::jfr
