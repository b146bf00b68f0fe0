// Cheap signs that an instruction belongs to a portable spelling of multi-precision arithmetic.
#pragma once

#include <vector>

#include "ir/values.h"

namespace ptxopt::passes::carry {

// Good hand-written chains and the pass's own output show none, and neither does ordinary index arithmetic.
std::vector<ir::Position> findSeeds(const ir::Function& function, const ir::ControlFlow& flow,
                                    const ir::Values& values);

// Whether one of an instruction's first two sources is a sum, and the other one of its addends.
bool readsSumAndAddend(const ir::Function& function, const ir::Values& values, ir::Position position);

// For an addition, subtraction, multiplication or comparison: its two operands, in a fixed order and without any `not`.
// a - b and a < b belong together even where neither reads the other. A constant counts as kNone.
std::optional<std::pair<ir::ValueId, ir::ValueId>> operandPair(const ir::Function& function, const ir::Values& values,
                                                               ir::Position position);

}  // namespace ptxopt::passes::carry
