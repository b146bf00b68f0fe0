// The passes that select float instructions. All keep every bit of every result, unless told to relax NaNs.
#pragma once

#include "passes/pass.h"

namespace ptxopt::passes {

void foldFlushes(PassContext& context);
void selectMinMax(PassContext& context);
void selectXorsign(PassContext& context);
void narrowArithmetic(PassContext& context);
void pairHalves(PassContext& context);

}  // namespace ptxopt::passes
