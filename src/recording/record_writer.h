// Encodes the fields of one record. For the files of the writer only.
#pragma once

#include <protozero/pbf_builder.hpp>

#include <string>
#include <utility>

#include "base/ids.h"
#include "base/time.h"
#include "recording/fields.h"

namespace jitsight::recording::writing {

// One record, which is complete when this goes out of scope. Zeros and empty texts are left out.
template <typename Field>
class Record {
 public:
  Record(std::string& payload, ChunkField kind) : chunk_(payload), fields_(chunk_, kind) {}

  Record& text(Field field, const std::string& value) {
    if (!value.empty()) fields_.add_string(field, value);
    return *this;
  }

  Record& number(Field field, std::uint64_t value) {
    if (value != 0) fields_.add_uint64(field, value);
    return *this;
  }

  Record& time(Field field, Nanos value) { return number(field, value.count()); }

  // `add_numbers(item, numbers)` appends the numbers of one item.
  template <typename Items, typename AddNumbers>
  Record& packed(Field field, const Items& items, AddNumbers add_numbers) {
    protozero::packed_field_uint64 numbers(fields_, raw(field));
    for (const auto& item : items) add_numbers(item, numbers);
    return *this;
  }

  template <typename Items, typename ValueOf>
  Record& column(Field field, const Items& items, ValueOf value_of) {
    return packed(field, items,
                  [&](const auto& item, auto& numbers) { numbers.add_element(value_of(item)); });
  }

  // Each row's time, as the step from the row before.
  template <typename Items>
  Record& time_steps(Field field, const Items& items) {
    Nanos previous{};
    return column(field, items, [&](const auto& item) {
      return protozero::encode_zigzag64((item.time - std::exchange(previous, item.time)).count());
    });
  }

 private:
  protozero::pbf_builder<ChunkField> chunk_;
  protozero::pbf_builder<Field> fields_;
};

}  // namespace jitsight::recording::writing
