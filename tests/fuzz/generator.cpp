#include "tests/fuzz/generator.h"

namespace ptxopt::tests {
namespace {

// A copy, guarded or not, into a register that may be in use.
void addCopy(ProgramBuilder& builder) {
  const bool isWide = builder.random.oneIn(2);
  const Kind kind = isWide ? Kind::B64 : Kind::B32;
  const Names operands{builder.value(kind), builder.operand(isWide ? 64 : 32)};
  const std::string guard = builder.random.oneIn(2) ? '@' + builder.value(Kind::Pred) + ' ' : "";
  builder.emit(guard + (isWide ? "mov.b64" : "mov.b32"), operands);
}

void addStep(ProgramBuilder& builder, unsigned depth) {
  const auto steps = [&] {
    for (uint64_t count = builder.random.between(1, 2); count > 0; --count) addStep(builder, depth + 1);
  };
  const auto idiom = builder.random.pick({addCarryIdiom, addCarryIdiom, addCarryIdiom, addCarryIdiom, addMemoryIdiom,
                                          addMemoryIdiom, addBitIdiom, addBitIdiom, addFloatIdiom, addCopy});
  switch (depth < 2 ? builder.random.below(20) : 20) {
    case 0: return builder.branch(builder.value(Kind::Pred), steps);
    case 1: return builder.branch(builder.value(Kind::Pred), steps, steps);
    case 2: return builder.loop(steps);
    case 3: return builder.shadow(steps);
    default: return idiom(builder);
  }
}

}  // namespace

std::string generateProgram(uint64_t seed) {
  ProgramBuilder builder(seed);
  for (uint64_t count = builder.random.between(1, 3); count > 0; --count) addStep(builder, 0);
  return builder.finish();
}

}  // namespace ptxopt::tests
