// The passes that make memory accesses wider, fewer or cheaper.
#pragma once

#include "passes/pass.h"

namespace ptxopt::passes {

void resolveSpaces(PassContext& context);
void widenByteLoops(PassContext& context);
void forwardStackObjects(PassContext& context);
void mergeLoads(PassContext& context);
void mergeStores(PassContext& context);

}  // namespace ptxopt::passes
