// Raising the alignment of a kernel's own shared arrays, so that accesses to them can be merged.
#pragma once

#include "passes/pass.h"

namespace ptxopt::passes {

// Why the variable cannot be given the alignment; empty if it can.
std::string_view obstacleToAligning(const PassContext& context, const ir::Variable& variable, unsigned alignment);

}  // namespace ptxopt::passes
