// The clean-up passes.
#pragma once

#include "passes/pass.h"

namespace ptxopt::passes {

void removeDeadCode(PassContext& context);

}  // namespace ptxopt::passes
