// Gives ids to the methods and the places in code that walks meet. On first sight it sends the
// drain thread all that naming needs, because nothing keeps a method alive after the handler.
#pragma once

#include <atomic>

#include "agent/signal/cache.h"
#include "agent/signal/ring.h"
#include "hotspot/code/debug_info.h"
#include "hotspot/code/method.h"
#include "hotspot/heap/objects.h"
#include "native/eh_frame.h"
#include "native/images.h"

namespace jitsight::sampling {

// How a walk came to a pc.
enum class Arrival : std::uint8_t {
  interrupted,  // The instruction at the pc is next.
  trapped,      // The instruction before the pc has just touched a watched address.
  from_leaf,    // A return address, from a stub or C function that the JVM keeps no track of.
  from_java,    // A return address, from a Java method.
  from_anchor,  // The JVM's own note of where it left Java code.
};

// A place in generated code.
struct Site {
  PlaceId id;
  std::uint32_t header_distance;  // Back to the blob's start.
  std::uint32_t blob_identity;
  std::uint16_t frame_words;
  std::uint16_t depth : 12;  // With inlined frames.
  bool is_dispatch : 1;      // In a vtable or itable stub.
  bool is_method : 1;
  bool is_deopt_handler : 1;
  bool frame_is_whole : 1;
};

struct NativeSite {
  native::Rule rule;
  std::uint32_t image, offset;
};

struct KnownMethod {
  MethodId id;
  AddressRange bytecodes;
};

// What all handlers share. All zeros is the empty state.
struct CatalogTables {
  struct Method {
    std::uint64_t fingerprint, id;
  };

  // A method that was checked in full during this epoch.
  struct RecentMethod {
    std::uint64_t bytecodes : 48, size : 16;
    MethodId id;
    std::uint32_t epoch;
  };

  // For each pause, since only a collection frees a class, and ten times a second, for the old
  // versions of redefined methods.
  void begin_epoch() noexcept { ++std::atomic_ref(epoch); }

  // Handlers then send each method and site again, under a new id.
  void forget_ids() noexcept {
    methods.clear();
    recent_methods.clear();
    sites.clear();
  }

  PlaceId next_place() noexcept { return PlaceId{std::atomic_ref(places).fetch_add(1) + 1}; }

  Cache<Site, 15> sites;
  Cache<Method, 13> methods;
  Cache<RecentMethod, 11> recent_methods;
  Cache<NativeSite, 13> native_sites;
  std::uint32_t places, method_ids, epoch;
  native::Images images;
};

// What one handler needs for itself, which is too much for a thread's stack.
struct CatalogScratch {
  static constexpr std::size_t max_scopes = 512, max_lines = 65'536, max_text = 65'536;

  std::array<hotspot::Scope, max_scopes> scopes;
  std::array<SiteScope, max_scopes> site_scopes;
  std::array<std::uint8_t, sizeof(hotspot::Line) * max_lines + 4 * max_text> bytes;
};

struct CatalogSources {
  const hotspot::Vm& vm;
  native::LinkerList linker;
  Ring& ring;
  CatalogTables& tables;
  bool all_code_has_full_records;
  const hotspot::Objects* objects = nullptr;  // Null if the heap is not understood.
};

// One walk's use of the tables.
class Catalog {
 public:
  Catalog(const Memory& memory, const CatalogSources& sources, CatalogScratch& scratch)
      : memory_(memory), sources_(sources), scratch_(scratch) {}

  std::optional<KnownMethod> method(Address method) noexcept;

  // Reads nothing of a method that was seen in this epoch, unless there is a `bcp` that does not
  // fit it.
  std::optional<KnownMethod> running_method(Address method, Address bcp) noexcept;

  std::optional<Site> site(Address pc, Arrival arrival) noexcept;
  // The same place in a dispatch stub, with the class of its receiver if that can be read.
  PlaceId with_receiver(const Site& site, Address pc, Address receiver) noexcept;
  void note_whole_frame(Address pc, Arrival arrival, Site site) noexcept;

  // `pc` lies inside the instruction of interest.
  std::optional<NativeSite> native_site(Address pc) noexcept;

  // Whether a lookup failed only because the ring was full.
  bool ran_out_of_room() const { return ran_out_of_room_; }

  const CatalogSources& sources() const { return sources_; }

 private:
  std::optional<std::uint32_t> define_image(Address pc) noexcept;
  std::span<std::uint8_t> copy_text(Address text, std::size_t longest) noexcept;
  std::optional<MethodId> define_method(Address address,
                                        const hotspot::MethodView& method) noexcept;
  std::optional<Site> define_site(Address pc, Arrival arrival) noexcept;
  std::optional<Bytes> describe_method_site(const hotspot::Blob& blob, Arrival arrival,
                                            SiteMessage& message) noexcept;
  bool send(MessageKind kind, Bytes head, Bytes rest) noexcept;

  const Memory& memory_;
  const CatalogSources& sources_;
  CatalogScratch& scratch_;
  bool ran_out_of_room_ = false;
};

}  // namespace jitsight::sampling
