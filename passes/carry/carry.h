// The passes for multi-precision arithmetic. docs/carries.md explains the method.
#pragma once

#include "passes/pass.h"

namespace ptxopt::passes {

void flattenCarryBranches(PassContext& context);
void rebuildCarries(PassContext& context);
void selectWideProducts(PassContext& context);
void carryWordsRoundLoops(PassContext& context);

}  // namespace ptxopt::passes
