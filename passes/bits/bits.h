// The passes that select instructions for bytes and bits.
#pragma once

#include "passes/pass.h"

namespace ptxopt::passes {

void selectByteSums(PassContext& context);
void selectSaturatingPacks(PassContext& context);
void widenByteLogic(PassContext& context);
void selectPermutes(PassContext& context);
void selectRotates(PassContext& context);

}  // namespace ptxopt::passes
