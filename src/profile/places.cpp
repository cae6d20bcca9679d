#include "profile/places.h"

#include <algorithm>
#include <climits>

#include "base/text.h"
#include "profile/names.h"

namespace jitsight::profile {
namespace {

using recording::PlaceKind;

// The first of each that a loader adds to its empty profile.
constexpr MethodId unknown_method{0};
constexpr PlaceId unknown_place{0};

Kind kind_of(recording::LibraryKind kind) {
  switch (kind) {
    case recording::LibraryKind::vm: return Kind::vm;
    case recording::LibraryKind::kernel: return Kind::kernel;
    default: return Kind::native;
  }
}

// `none` for a place that is not a Java method.
Kind java_kind_of(PlaceKind kind) {
  switch (kind) {
    case PlaceKind::interpreted: return Kind::interpreted;
    case PlaceKind::c1: return Kind::c1;
    case PlaceKind::c2: return Kind::c2;
    case PlaceKind::native_wrapper: return Kind::native;
    default: return Kind::none;
  }
}

// The kernel's own name for the vDSO has its brackets already.
std::string in_brackets(std::string_view name) {
  return name.starts_with('[') ? std::string(name) : "[" + std::string(name) + "]";
}

}  // namespace

PlaceLoader::PlaceLoader(recording::Contents& contents, Profile& profile) : profile_(profile) {
  add_plain_method("[unknown]");
  add(recording::Place{});
  std::map<std::string_view, std::string> origins;
  for (const auto& [package, origin] : contents.packages) origins[package] = clean_text(origin);
  for (recording::Method& method : contents.methods) {
    if (method.name.empty()) continue;
    std::ranges::stable_sort(method.lines, {}, &recording::Line::bci);
    methods_[method.id] = {add_method(java_method(method)), &method.lines};
    Method& added = profile_.methods.back();
    const auto origin = origins.find(recording::Package::name_in(method.holder));
    if (origin != origins.end()) added.origin = origin->second;
    added.lines = method.lines;
    added.body.bytecodes = std::move(method.bytecodes);
    added.symbol = {0, std::move(method.holder), std::move(method.name),
                    std::move(method.descriptor)};
  }
  add_code(contents);
  for (const recording::Library& library : contents.libraries) {
    // Each of its functions has a copy.
    const std::string_view file = base_name(library.path).substr(0, NAME_MAX);
    libraries_[library.id] = {
        kind_of(library.kind), file,
        file.empty() ? unknown_method : add_plain_method(in_brackets(file), file)};
  }
  index_symbols(contents.symbols);
  for (const recording::Place& place : contents.places) {
    places_.intern(raw(place.id), [&] { return raw(add(place)) + 1; });
  }
}

void PlaceLoader::add_code(recording::Contents& contents) {
  const auto new_id = [&](MethodId recorded) {
    const auto found = methods_.find(recorded);
    return found == methods_.end() ? unknown_method : found->second.id;
  };
  for (recording::Body& body : contents.bodies) {
    const MethodId id = new_id(body.method);
    if (id != unknown_method) profile_.methods[raw(id)].body = std::move(body);
  }
  for (recording::MethodState& state : contents.method_states) {
    state.trap_reason = clean_text(state.trap_reason);
    const MethodId id = new_id(state.method);
    if (id != unknown_method) profile_.methods[raw(id)].state = std::move(state);
  }
  for (recording::Code& code : contents.codes) {
    bool is_whole = true;
    renumber_methods(code, [&](MethodId recorded) {
      const MethodId id = new_id(recorded);
      is_whole &= id != unknown_method;
      return id;
    });
    if (!is_whole || !codes_.try_emplace(code.compile_id, profile_.codes.size() + 1).second)
      continue;
    profile_.codes.push_back(std::move(code));
  }
}

// A method with nothing inlined leaves no room for doubt.
Trust PlaceLoader::trust_of(const Place& place) const {
  if (!place.is_compiled() || place.at_call) return Trust::exact;
  if (place.coarse) return Trust::coarse;
  if (place.code == 0) return Trust::reported;
  const recording::Code& code = profile_.codes[place.code - 1];
  const bool is_alone =
      place.frame_count == 1 &&
      std::ranges::all_of(code.mentioned, [&](MethodId method) { return method == code.method; });
  return is_alone ? Trust::exact : Trust::reported;
}

PlaceId PlaceLoader::find(PlaceId recorded) {
  return PlaceId(places_.intern(raw(recorded), [] { return raw(unknown_place) + 1; }) - 1);
}

PlaceId PlaceLoader::add_broken(std::string_view reason) {
  return add({.kind = PlaceKind::broken, .name = std::string(reason)});
}

void PlaceLoader::index_symbols(std::vector<recording::Symbol>& symbols) {
  std::erase_if(symbols, [](const recording::Symbol& s) { return s.name.empty(); });
  std::ranges::stable_sort(
      symbols, {}, [](const recording::Symbol& s) { return std::pair(s.library, s.offset); });
  std::size_t farthest = 0;
  for (const recording::Symbol& symbol : symbols) {
    const recording::Symbol& earlier = symbols[farthest];
    if (earlier.library != symbol.library ||
        earlier.offset + earlier.size < symbol.offset + symbol.size) {
      farthest = symbols_.size();
    }
    symbols_.push_back({&symbol, farthest});
  }
}

PlaceLoader::Symbol* PlaceLoader::symbol_at(LibraryId library, std::uint64_t offset) {
  const auto after = std::ranges::upper_bound(
      symbols_, std::pair(library, offset), {},
      [](const Symbol& s) { return std::pair(s.recorded->library, s.recorded->offset); });
  if (after == symbols_.begin()) return nullptr;
  // Assembly code can have a small symbol inside a large one.
  for (Symbol* symbol : {&after[-1], &symbols_[after[-1].farthest]}) {
    const recording::Symbol& range = *symbol->recorded;
    if (range.library == library && offset - range.offset < range.size) return symbol;
  }
  return nullptr;
}

MethodId PlaceLoader::add_method(Method method) {
  profile_.methods.push_back(std::move(method));
  return MethodId(profile_.methods.size() - 1);
}

MethodId PlaceLoader::add_plain_method(std::string_view name, std::string_view file) {
  const std::string clean = clean_frame(name);
  return add_method({clean, clean, clean_text(file)});
}

Frame PlaceLoader::java_frame(const recording::Place& place, std::size_t depth) const {
  const recording::Scope scope = place.scopes[depth];
  Frame frame{.bci = scope.bci, .kind = depth == 0 ? java_kind_of(place.kind) : Kind::inlined};
  if (depth > 0 && !place.at_call) frame.trust = place.coarse ? Trust::coarse : Trust::reported;
  if (const auto method = methods_.find(scope.method); method != methods_.end()) {
    frame.method = method->second.id;
    frame.line = line_at(*method->second.lines, scope.bci);
  }
  return frame;
}

Frame PlaceLoader::library_frame(const recording::Place& place) {
  const auto found = libraries_.find(place.library);
  if (found == libraries_.end()) return {};
  const Library& library = found->second;
  Symbol* symbol = symbol_at(place.library, place.offset);
  if (symbol && symbol->id == unknown_method) {
    symbol->id = add_method(native_function(symbol->recorded->name, library.file));
  }
  return {.method = symbol ? symbol->id : library.uncovered, .kind = library.kind};
}

Frame PlaceLoader::only_frame(const recording::Place& place) {
  switch (place.kind) {
    case PlaceKind::library: return library_frame(place);
    case PlaceKind::stub: {
      if (place.name.empty()) return {.method = unknown_method, .kind = Kind::stub};
      const MethodId stub = add_plain_method(place.name);
      profile_.methods[raw(stub)].receiver =
          clean_frame(place.receiver.starts_with('[') ? java_type_name(place.receiver)
                                                      : java_class_name(place.receiver));
      return {.method = stub, .kind = Kind::stub};
    }
    case PlaceKind::broken: return {.method = add_plain_method("[broken: " + place.name + "]")};
    case PlaceKind::partial: return {.method = add_plain_method("[partial]")};
    case PlaceKind::truncated: return {.method = add_plain_method("[truncated]")};
    case PlaceKind::allocator_call: {
      const MethodId label = add_plain_method("[" + place.name + "]");
      profile_.methods[raw(label)].type = clean_frame(place.name);
      return {.method = label};
    }
    case PlaceKind::allocated_type:
    case PlaceKind::lock_type: {
      const std::string type = java_type_name(place.name);
      const MethodId label =
          add_plain_method((place.kind == PlaceKind::lock_type ? "[lock " : "[new ") + type + "]");
      profile_.methods[raw(label)].type = clean_frame(type);
      return {.method = label};
    }
    default: return {.method = unknown_method, .kind = java_kind_of(place.kind)};
  }
}

PlaceId PlaceLoader::add(const recording::Place& place) {
  std::vector<Frame>& frames = profile_.frames;
  const std::size_t first = frames.size();
  if (java_kind_of(place.kind) != Kind::none && !place.scopes.empty()) {
    for (std::size_t i = 0; i < place.scopes.size(); ++i) frames.push_back(java_frame(place, i));
  } else {
    frames.push_back(only_frame(place));
  }
  const auto added = std::span(frames).subspan(first);
  profile_.places.push_back(
      {.kind = place.kind,
       .unnamed = std::ranges::count(added, unknown_method, &Frame::method) > 0,
       .coarse = place.coarse && !place.at_call,
       .first_frame = std::uint32_t(first),
       .frame_count = std::uint32_t(added.size()),
       .compile_id = place.compile_id,
       .offset = place.offset,
       .at_call = place.at_call});
  Place& loaded = profile_.places.back();
  const auto code = loaded.is_compiled() ? codes_.find(place.compile_id) : codes_.end();
  if (code != codes_.end()) loaded.code = code->second;
  loaded.trust = trust_of(loaded);
  return PlaceId(profile_.places.size() - 1);
}

}  // namespace jitsight::profile
