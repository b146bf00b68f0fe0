// Finds where two traces part, and shows the input on which they do.
#pragma once

#include <optional>
#include <string>

#include "ir/interpreter.h"

namespace ptxopt::equivalence {

// Says what each side does there. B is free wherever A is undefined. With `relaxedNans`, stored bytes are also equal
// where both sides read as a NaN.
std::optional<std::string> firstDifference(const ir::Trace& a, const ir::Trace& b, const ir::Layout& layout,
                                           bool relaxedNans);

// Indented lines with the arguments, and the memory that a run reads first.
std::string describeInput(ir::Interpreter& interpreter, const ir::Function& function, const ir::Launch& launch,
                          const ir::Layout& layout);

}  // namespace ptxopt::equivalence
