// Estimates the SASS that ptxas makes of straight-line code.
#pragma once

#include <span>

#include "ir/cost.h"
#include "passes/carry/lifter.h"

namespace ptxopt::passes::carry {

// `contents` is what the lifter left in the registers, or empty to assume nothing about them. Where in doubt, ptxas
// is taken to do well, so that code is kept as it is.
ir::Cost estimate(const Code& code, std::span<const ir::RegisterId> outputs, const Algebra& algebra,
                  std::span<const Content> contents, unsigned arch);

}  // namespace ptxopt::passes::carry
