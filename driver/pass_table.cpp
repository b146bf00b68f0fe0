#include "driver/pass_table.h"

#include <array>

#include "passes/bits/bits.h"
#include "passes/carry/carry.h"
#include "passes/cleanup/cleanup.h"
#include "passes/float/float.h"
#include "passes/memory/memory.h"

namespace ptxopt::driver {

std::span<const PassInfo> allPasses() {
  static constexpr PassInfo kDeclarations{.name = "declarations",
                                          .summary = "delete unused register declarations and empty scopes",
                                          .run = passes::removeUnusedDeclarations};
  static constexpr auto kPasses = std::to_array<PassInfo>({
      // Most functions need only clean-up. With it first, the costly passes see such a function once.
      kDeclarations,
      {.name = "copies", .summary = "read the original in place of a copy", .run = passes::propagateCopies},
      {.name = "dead-code", .summary = "delete instructions whose results are not used", .run = passes::removeDeadCode},
      kDeclarations,
      {.name = "carry-branches",
       .summary = "turn an `if` around a carry into a select",
       .run = passes::flattenCarryBranches},
      {.name = "wide-products",
       .summary = "select mul.wide for 64-bit products of words",
       .run = passes::selectWideProducts},
      {.name = "carries", .summary = "rebuild multi-precision sums as carry chains", .run = passes::rebuildCarries},
      {.name = "spaces",
       .summary = "give generic accesses to local and shared memory their space",
       .run = passes::resolveSpaces},
      {.name = "stack",
       .summary = "read parameters and small tables without their local copy",
       .run = passes::forwardStackObjects},
      {.name = "byte-loops", .summary = "widen loops that copy or fill bytes", .run = passes::widenByteLoops},
      {.name = "merge-loads", .summary = "merge adjacent loads", .run = passes::mergeLoads},
      {.name = "merge-stores", .summary = "merge adjacent stores", .run = passes::mergeStores},
      {.name = "flushes", .summary = "fold explicit flushes to zero into .ftz", .run = passes::foldFlushes},
      {.name = "min-max",
       .summary = "select min and max for compares and selects of floats",
       .run = passes::selectMinMax},
      {.name = "xorsign", .summary = "select min and max with .xorsign.abs", .run = passes::selectXorsign},
      {.name = "narrow",
       .summary = "do f32 arithmetic between conversions in f16 or bf16",
       .run = passes::narrowArithmetic},
      {.name = "pairs", .summary = "do f16 and bf16 arithmetic in pairs", .run = passes::pairHalves},
      {.name = "byte-sums", .summary = "select dp4a and vabsdiff4", .run = passes::selectByteSums},
      {.name = "saturating-packs", .summary = "select cvt.pack.sat", .run = passes::selectSaturatingPacks},
      {.name = "byte-logic", .summary = "do and, or and xor on four bytes at once", .run = passes::widenByteLogic},
      {.name = "permutes", .summary = "select prmt for code that only moves bytes", .run = passes::selectPermutes},
      {.name = "rotates", .summary = "do 64-bit rotates with funnel shifts", .run = passes::selectRotates},
      {.name = "halves", .summary = "spell splits and packs of 64-bit values as one mov", .run = passes::mergeHalves},
      {.name = "loop-words",
       .summary = "carry the limbs of a sum round a loop as words",
       .run = passes::carryWordsRoundLoops},
      {.name = "keep-rolled",
       .summary = "keep ptxas from unrolling a loop only because it has shrunk",
       .run = passes::keepLoopsRolled},
  });
  return kPasses;
}

}  // namespace ptxopt::driver
