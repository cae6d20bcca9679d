// Vendors backport changes, so the fields that a JVM exports say more than its version does.
#include "hotspot/layout/layout.h"

#include <initializer_list>

#include "base/error.h"
#include "hotspot/layout/vm_structs.h"

namespace jitsight::hotspot {
namespace {

class Resolver {
 public:
  explicit Resolver(const VmStructs& structs) : structs_(structs) {}

  bool has(std::string_view field) const { return structs_.offset_of(field).has_value(); }

  Offset at(std::string_view field) const { return structs_.require_offset(field); }
  Offset size(std::string_view type) const { return exported(structs_.size_of(type), type); }

  Offset first_of(std::initializer_list<std::string_view> fields) const {
    const auto* found = std::ranges::find_if(fields, [&](auto field) { return has(field); });
    return at(found == fields.end() ? *fields.begin() : *found);
  }

  Number number(std::string_view field) const {
    return {at(field), static_cast<std::uint8_t>(exported(structs_.width_of(field), field))};
  }

  Part pointer(std::string_view field) const { return {number(field), {}, {}}; }
  Part distance(std::string_view field) const { return {{}, number(field), {}}; }

  // JDK 9 to 22 keep pointers to some parts of a blob, and the others keep distances.
  Part pointer_or_distance(std::string_view pointer_field, std::string_view distance_field) const {
    return has(pointer_field) ? pointer(pointer_field) : distance(distance_field);
  }

 private:
  const VmStructs& structs_;
};

// HotSpot: the *_begin accessors in share/code/nmethod.hpp.
void resolve_debug_info(const Resolver& vm, Layout& layout) {
  auto& nmethod = layout.nmethod;
  if (vm.has("nmethod::_immutable_data")) {  // From JDK 23.
    const Number data = vm.number("nmethod::_immutable_data");
    nmethod.pcs = {data, vm.number("nmethod::_scopes_pcs_offset"), {}};
    nmethod.scopes = {data, vm.number("nmethod::_scopes_data_offset"), {}};
    nmethod.pcs_end = nmethod.scopes;
    nmethod.metadata =
        vm.has("CodeBlob::_mutable_data")
            ? Part{vm.number("CodeBlob::_mutable_data"),
                   vm.number("CodeBlob::_relocation_size"),
                   {}}
            : Part{{}, vm.number("CodeBlob::_data_offset"), vm.number("nmethod::_metadata_offset")};
  } else {
    nmethod.pcs = vm.distance("nmethod::_scopes_pcs_offset");
    nmethod.pcs_end = vm.distance("nmethod::_dependencies_offset");
    nmethod.scopes =
        vm.pointer_or_distance("nmethod::_scopes_data_begin", "nmethod::_scopes_data_offset");
    nmethod.metadata = vm.distance("nmethod::_metadata_offset");
  }
  layout.oop_map_count = vm.first_of({"ImmutableOopMapSet::_count", "OopMapSet::_om_count"});
  layout.pc_desc = {vm.at("PcDesc::_pc_offset"), vm.at("PcDesc::_scope_decode_offset"),
                    vm.size("PcDesc")};
}

void resolve_code(const Resolver& vm, Layout& layout) {
  layout.heap_block = {vm.at("HeapBlock::Header::_used"), vm.size("HeapBlock")};
  layout.blob = {.name = vm.at("CodeBlob::_name"),
                 .size = vm.at("CodeBlob::_size"),
                 .frame_words = vm.at("CodeBlob::_frame_size"),
                 .oop_maps = vm.at("CodeBlob::_oop_maps"),
                 .frame_complete = vm.number("CodeBlob::_frame_complete_offset"),
                 .code = vm.pointer_or_distance("CodeBlob::_code_begin", "CodeBlob::_code_offset")};

  auto& nmethod = layout.nmethod;
  nmethod.method = vm.at("nmethod::_method");
  nmethod.compile_id = vm.at("nmethod::_compile_id");
  nmethod.level = vm.at("nmethod::_comp_level");
  nmethod.orig_pc = vm.at("nmethod::_orig_pc_offset");
  nmethod.verified_entry = vm.has("nmethod::_verified_entry_point")
                               ? vm.pointer("nmethod::_verified_entry_point")
                               : Part{{},
                                      vm.number("CodeBlob::_code_offset"),
                                      vm.number("nmethod::_verified_entry_offset")};
  nmethod.stubs = vm.distance("nmethod::_stub_offset");
  if (vm.has("nmethod::_deoptimize_offset")) {  // JDK 8.
    nmethod.deopt_handler = vm.distance("nmethod::_deoptimize_offset");
    nmethod.deopt_mh_handler = vm.distance("nmethod::_deoptimize_mh_offset");
  } else {
    nmethod.deopt_handler = vm.has("nmethod::_deopt_handler_entry_offset")  // From JDK 26.
                                ? vm.distance("nmethod::_deopt_handler_entry_offset")
                                : vm.pointer_or_distance("nmethod::_deopt_handler_begin",
                                                         "nmethod::_deopt_handler_offset");
    nmethod.deopt_mh_handler = nmethod.deopt_handler;
    if (vm.has("nmethod::_deopt_mh_handler_begin") || vm.has("nmethod::_deopt_mh_handler_offset")) {
      nmethod.deopt_mh_handler = vm.pointer_or_distance("nmethod::_deopt_mh_handler_begin",
                                                        "nmethod::_deopt_mh_handler_offset");
    }
  }
}

void resolve_names(const Resolver& vm, Layout& layout) {
  layout.method = {.const_method = vm.at("Method::_constMethod"),
                   .constants = vm.at("ConstMethod::_constants"),
                   .flags = vm.first_of({"ConstMethod::_flags._flags", "ConstMethod::_flags"}),
                   .code_size = vm.at("ConstMethod::_code_size"),
                   .name_index = vm.at("ConstMethod::_name_index"),
                   .signature_index = vm.at("ConstMethod::_signature_index"),
                   .bytecodes = vm.size("ConstMethod")};
  layout.pool = {.holder = vm.at("ConstantPool::_pool_holder"),
                 .slots = vm.size("ConstantPool"),
                 .source_index = vm.first_of({"ConstantPool::_source_file_name_index",
                                              "InstanceKlass::_source_file_name_index"}),
                 .source_index_in_holder = !vm.has("ConstantPool::_source_file_name_index")};
  layout.klass_name = vm.at("Klass::_name");
  layout.klass_pool = vm.at("InstanceKlass::_constants");
  // The hash is the upper half where it shares a word with the reference count.
  layout.symbol = {vm.at("Symbol::_length"), vm.at("Symbol::_body"),
                   vm.has("Symbol::_identity_hash") ? vm.at("Symbol::_identity_hash")
                                                    : vm.at("Symbol::_hash_and_refcount") + 2};
}

void resolve_threads(const Resolver& vm, Layout& layout) {
  layout.thread = {.state = vm.at("JavaThread::_thread_state"),
                   .anchor = vm.at("JavaThread::_anchor"),
                   .stack_base = vm.at("JavaThread::_stack_base"),
                   .stack_size = vm.at("JavaThread::_stack_size"),
                   .os_thread = vm.at("JavaThread::_osthread"),
                   .tid = vm.at("OSThread::_thread_id"),
                   .pthread = vm.at("OSThread::_pthread_id"),
                   .unpacking = vm.at("JavaThread::_vframe_array_head")};
  layout.anchor = {vm.at("JavaFrameAnchor::_last_Java_sp"), vm.at("JavaFrameAnchor::_last_Java_pc"),
                   vm.at("JavaFrameAnchor::_last_Java_fp")};
  layout.call_wrapper_anchor = vm.at("JavaCallWrapper::_anchor");

  // The array ends with its first element, and an element starts with a frame and then the bci.
  const Offset element_size = vm.size("vframeArrayElement");
  layout.unpacking = {.count = vm.at("vframeArray::_frames"),
                      .elements = vm.size("vframeArray") - element_size,
                      .element_size = element_size,
                      .method = vm.at("vframeArrayElement::_method"),
                      .bci = vm.at("vframeArrayElement::_bci"),
                      .caller = vm.at("vframeArray::_caller"),
                      .frame_size = vm.at("vframeArrayElement::_bci")};
}

}  // namespace

Layout Layout::resolve(const VmStructs& structs) {
  const Resolver vm(structs);
  Layout layout{};
  resolve_code(vm, layout);
  resolve_debug_info(vm, layout);
  resolve_names(vm, layout);
  resolve_threads(vm, layout);
  return layout;
}

}  // namespace jitsight::hotspot
