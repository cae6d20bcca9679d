// The bytes of a recording. A field's number and meaning never change, and readers skip fields that
// they do not know. So adding one needs no new version; only a change that would make an older
// reader misread the file does.
#pragma once

#include <protozero/types.hpp>

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/output_file.h"

namespace jitsight::recording {

constexpr std::string_view magic = recording_magic;
constexpr std::uint32_t format_version = 1;
constexpr std::size_t file_header_bytes = magic.size() + sizeof format_version;

// Little-endian, like the version. A reader finds the next chunk after damage by its marker.
constexpr std::string_view chunk_marker = "\xf5JSC";
struct ChunkHeader {
  char marker[4];
  std::uint32_t length;
  std::uint32_t payload_checksum;
  std::uint32_t header_checksum;  // Of the twelve bytes before it.
};
constexpr std::size_t max_chunk_bytes = 64 << 20;

// CRC-32C.
std::uint32_t checksum(std::string_view bytes);

using Tag = protozero::pbf_tag_type;

// clang-format off
enum class ChunkField : Tag {
  process = 1, event, thread, method, library, symbol, place, stacks, samples, pause, progress, notice,
  verdicts, holds, body, code,
  member = 20, accesses, span, lock_holds, package, method_state, traced_method, calls, safepoint,
  memory, snapshot
};
enum class ProcessField : Tag {
  pid = 1, jvm_version, jvm_name, main, agent_version, started_at,
  series_started_at, processor, main_class, flag_names, flag_values, compile_commands
};
enum class EventField : Tag {
  name = 1, sampler, interval, lost, weighting, count_names, count_values,
  unit, period, kind
};
enum class ThreadField : Tag { id = 1, tid, name, java, unnamed, group };
enum class MethodField : Tag { id = 1, holder, name, descriptor, source_file, lines, bytecodes };
enum class PackageField : Tag { name = 1, origin };
enum class MethodStateField : Tag {
  method = 1, refused_by_c1, refused_by_c2, refused_for_osr, trap_reason, traps
};
enum class LibraryField : Tag { id = 1, kind, path, build_id };
enum class SymbolField : Tag { library = 1, offset, size, name };
enum class PlaceField : Tag {
  id = 1, kind, scopes, name, library, offset, compile_id, at_call, coarse, receiver
};
enum class StacksField : Tag { first_id = 1, parent_distances, places };
enum class SamplesField : Tag {
  event = 1, time_steps, threads, stacks, weights, states, counts, spans
};
enum class SpanField : Tag { id = 1, parent, name, start, length, open, clock, method, context };
enum class TracedMethodField : Tag { id = 1, holder, name, descriptor };
enum class CallsField : Tag { method = 1, time, started, timed, longest, buckets, counts };
enum class SafepointField : Tag { start = 1, length, to_reach, operation, missed, rough };
enum class MemoryField : Tag { time = 1, parts, limit, threads, classes, class_loaders };
enum class SnapshotField : Tag { event = 1, time };
enum class VerdictsField : Tag { event = 1, time_steps, threads, firsts, seconds, weights, wasted };
enum class HoldsField : Tag { time_steps = 1, waiters, holders, weights, unconfirmed };
enum class MemberField : Tag { id = 1, kind, type, field };
enum class AccessesField : Tag {
  event = 1, time_steps, threads, weights, firsts, seconds, members, writes, sites, page_nodes,
  cpu_nodes, gaps, first_members, first_threads, relations, distances
};
enum class BodyField : Tag { method = 1, bytecodes, references, names, synchronized };
enum class CodeField : Tag {
  compile_id = 1, method, header_bytes, prologue_bytes, bytes, scopes, records, mentioned, coarse,
  inline_bytes
};
enum class PauseField : Tag { start = 1, length };
enum class ProgressField : Tag {
  time = 1, process_cpu, agent_cpu, handler_time, signals, finished, timer_signals, silent_ticks,
  watchpoint_time, cpu_periods, throttled_periods, discarded_codes, code_cache_peak,
  code_cache_limit
};
enum class NoticeField : Tag { code = 1, message };
// clang-format on

// The bits of a sample's state.
constexpr std::uint32_t jvm_state_mask = 7, waiting_bit = 8, in_kernel_bit = 16,
                        on_monitor_bit = 32, still_asleep_bit = 64, in_run_queue_bit = 128,
                        holds_lock_bit = 256, unmounted_bit = 512;

// Between the names of counts.
constexpr char count_name_separator = ' ';

// A scope's bci is stored plus this, so that it is never negative.
constexpr std::int32_t bci_bias = 2;

}  // namespace jitsight::recording
