// What a method does, as far as its bytecodes show where its callees' names cannot.
#pragma once

#include "profile/profile.h"

namespace jitsight::analysis {

struct BciRange {
  bool contains(std::int32_t bci) const { return first <= bci && bci <= last; }

  std::int32_t first, last;
};

// The parts of loops that take an element, compare it with a variable, and go on if they differ.
std::vector<BciRange> find_searches(const recording::Body& body);

// The statements like `text = text + more`, for a field or for a local that a loop carries.
std::vector<BciRange> find_appends(const recording::Body& body);

// The stores of numbers that were just boxed. Their GC barriers often cost more than the boxes.
std::vector<BciRange> find_stored_boxes(const recording::Body& body);

// Whether it takes an object from a blocking queue, and always puts that same one back.
bool borrows_from_queue(const recording::Body& body);

}  // namespace jitsight::analysis
