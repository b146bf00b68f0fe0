// Finds where two traces part, and shows the input on which they do.
#pragma once

#include <optional>
#include <string>

#include "ir/interpreter.h"

namespace ptxopt::equivalence {

struct Difference {
  // Whether another run of A does just the same at this place.
  [[nodiscard]] bool recursIn(const ir::Trace& a, const ir::Trace& other) const;

  std::string text;
  size_t event = SIZE_MAX;  // Its index, unless it is the endings that differ.
  size_t byte = SIZE_MAX;   // In the event, if all else about that is equal.
};

// With `relaxedNans`, stored bytes are also equal where both sides read as a NaN.
std::optional<Difference> firstDifference(const ir::Trace& a, const ir::Trace& b, const ir::Layout& layout,
                                          bool relaxedNans);

// Indented lines with the arguments, and the memory that a run reads first.
std::string describeInput(ir::Interpreter& interpreter, const ir::Function& function, const ir::Launch& launch,
                          const ir::Layout& layout);

}  // namespace ptxopt::equivalence
