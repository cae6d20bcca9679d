#pragma once

#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/id_map.h"
#include "profile/profile.h"
#include "recording/reader.h"

namespace jitsight::profile {

// Adds the places of one recording to a profile, and gives their frames names, kinds and trust.
class PlaceLoader {
 public:
  // Sorts the symbols and line tables of `contents`, which must outlive this. `profile` must have
  // no methods or places yet.
  PlaceLoader(recording::Contents& contents, Profile& profile);

  // The profile's id for the recording's. A place that the recording lacks is [unknown].
  PlaceId find(PlaceId recorded);

  PlaceId add_broken(std::string_view reason);

 private:
  struct JavaMethod {
    MethodId id;
    const std::vector<recording::Line>* lines;
  };
  struct Library {
    Kind kind;
    std::string_view file;
    MethodId uncovered;  // [libfoo.so]
  };
  struct Symbol {
    const recording::Symbol* recorded;
    std::size_t farthest;  // Of those up to this one in its library, the one that ends last.
    MethodId id{};         // 0 until a place needs it.
  };

  void add_code(recording::Contents& contents);
  Trust trust_of(const Place& place) const;
  void index_symbols(std::vector<recording::Symbol>& symbols);
  Symbol* symbol_at(LibraryId library, std::uint64_t offset);

  MethodId add_method(Method method);
  MethodId add_plain_method(std::string_view name, std::string_view file = "");
  PlaceId add(const recording::Place& place);
  Frame java_frame(const recording::Place& place, std::size_t depth) const;
  Frame library_frame(const recording::Place& place);
  Frame only_frame(const recording::Place& place);

  Profile& profile_;
  std::unordered_map<MethodId, JavaMethod> methods_;
  std::unordered_map<LibraryId, Library> libraries_;
  std::unordered_map<std::uint32_t, std::uint32_t> codes_;  // By compile id, as in a Place.
  std::vector<Symbol> symbols_;
  IdMap<std::uint32_t> places_;  // The profile's id plus one.
};

}  // namespace jitsight::profile
