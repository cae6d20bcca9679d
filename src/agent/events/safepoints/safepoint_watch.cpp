#include "agent/events/safepoints/safepoint_watch.h"

#include <algorithm>

namespace jitsight::sampling {
namespace {

// These variables are always mapped.
template <typename T>
T value_at(Address variable) {
  return std::atomic_ref(*reinterpret_cast<T*>(variable.value)).load();
}

Nanos time_at(Address variable) { return Nanos(value_at<std::int64_t>(variable)); }

}  // namespace

SafepointWatch::SafepointWatch(const SafepointVariables& variables, Ring& ring) noexcept
    : variables_(variables),
      ring_(ring),
      sent_start_(latest_start()),
      sent_number_((value_at<std::uint32_t>(variables.counter) + 1) / 2),
      total_before_(variables.has_tracing() ? Nanos{} : time_at(variables.total_time_to_reach)),
      total_is_for_(sent_number_ + 1) {}

Nanos SafepointWatch::latest_start() const {
  return time_at(variables_.start) + variables_.clock_origin;
}

bool SafepointWatch::has_news() const noexcept { return latest_start() != sent_start_.load(); }

// Empty if the JVM has moved on meanwhile.
std::optional<SafepointWatch::Reading> SafepointWatch::read(const Memory& memory) {
  const auto counter = value_at<std::uint32_t>(variables_.counter);
  const bool stands = counter % 2 == 1;
  Reading reading{.start = latest_start(), .read_at = now()};
  const Nanos end = time_at(variables_.end) + variables_.clock_origin;
  if (end >= reading.start) reading.end = end;

  Nanos total{};
  if (variables_.has_tracing()) {
    if (const Nanos reached = time_at(variables_.reached); reached >= reading.start)
      reading.reached = reached;
    reading.last_end = reading.start - time_at(variables_.time_since_last);
    reading.operation =
        memory.address_at(variables_.names.plus_words(value_at<std::int32_t>(variables_.type)))
            .value_or(Address{});
  } else {
    total = time_at(variables_.total_time_to_reach);
    reading.last_end = end;
    const Address operation = value_at<Address>(variables_.current_operation);
    if (operation && reading.end == Nanos{})
      reading.operation = memory.address_at(operation).value_or(Address{});
  }
  if (counter != value_at<std::uint32_t>(variables_.counter) || reading.start != latest_start())
    return std::nullopt;

  const bool is_same = reading.start == open_.start;
  const bool is_over = !stands && (reading.end != Nanos{} || reading.reached != Nanos{} ||
                                   (is_same && open_.reached != Nanos{}));
  reading.number = is_same ? open_.number : counter / 2 + (is_over ? 0 : 1);
  if (is_same && !reading.operation) reading.operation = open_.operation;
  if (!variables_.has_tracing()) add_time_to_reach(reading, total, stands || is_over);
  return reading;
}

void SafepointWatch::add_time_to_reach(Reading& reading, Nanos total, bool stands) {
  if (!stands) {
    total_before_ = total;
    total_is_for_ = reading.number;
    return;
  }
  if (total == total_before_) return;
  const Nanos latest = reading.end != Nanos{} ? reading.end : reading.read_at;
  reading.reached = std::min(reading.start + total - total_before_, latest);
  reading.is_rough = total_is_for_ != reading.number;
  if (reading.end == Nanos{}) return;
  total_before_ = total;
  total_is_for_ = reading.number + 1;
}

void SafepointWatch::look(const Memory& memory) noexcept {
  if (!has_news() || is_looking_.exchange(true)) return;
  if (const auto reading = has_news() ? read(memory) : std::nullopt) {
    if (open_.start != Nanos{} && open_.start != reading->start) {
      const bool is_next = reading->number == open_.number + 1 &&
                           reading->last_end >= open_.start && reading->last_end <= reading->start;
      open_.end = is_next ? reading->last_end : open_.read_at;
      open_.is_rough |= !is_next;
      send(open_);
    }
    open_ = *reading;
    if (open_.end != Nanos{}) send(std::exchange(open_, {}));
    is_under_way_ = open_.start != Nanos{};
  }
  is_looking_ = false;
}

void SafepointWatch::send(const Reading& reading) {
  const bool is_reached = reading.reached != Nanos{};
  const SafepointMessage message{
      .start = reading.start,
      .reached = std::min(is_reached ? reading.reached : reading.read_at, reading.end),
      .end = reading.end,
      .operation = reading.operation,
      .missed = std::uint32_t(std::max(std::int32_t(reading.number - sent_number_) - 1, 0)),
      .is_rough = reading.is_rough || !is_reached};
  sent_start_ = reading.start;
  if (ring_.write(MessageKind::safepoint, {bytes_of(message)})) sent_number_ = reading.number;
}

}  // namespace jitsight::sampling
