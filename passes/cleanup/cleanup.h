// The clean-up passes.
#pragma once

#include "passes/pass.h"

namespace ptxopt::passes {

void propagateCopies(PassContext& context);
void mergeHalves(PassContext& context);
void removeDeadCode(PassContext& context);
void removeUnusedDeclarations(PassContext& context);
void keepLoopsRolled(PassContext& context);

}  // namespace ptxopt::passes
