#include "driver/pass_table.h"

#include <array>

#include "passes/carry/carry.h"
#include "passes/cleanup/cleanup.h"

namespace ptxopt::driver {

std::span<const PassInfo> allPasses() {
  static constexpr auto kPasses = std::to_array<PassInfo>({
      {.name = "carries", .summary = "rebuild multi-precision sums as carry chains", .run = passes::rebuildCarries},
      {.name = "halves", .summary = "spell splits and packs of 64-bit values as one mov", .run = passes::mergeHalves},
      {.name = "copies", .summary = "read the original in place of a copy", .run = passes::propagateCopies},
      {.name = "dead-code", .summary = "delete instructions whose results are not used", .run = passes::removeDeadCode},
      {.name = "declarations",
       .summary = "delete unused register declarations and empty scopes",
       .run = passes::removeUnusedDeclarations},
  });
  return kPasses;
}

}  // namespace ptxopt::driver
