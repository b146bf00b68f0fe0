// Recognises the magnitude and the flush of an f32, however a compiler spells them.
#pragma once

#include "ir/ranges.h"
#include "passes/pass.h"

namespace ptxopt::passes {

using ir::floats::kSignBit;
constexpr uint64_t kMagnitudeBits = 0x7fffffff;
constexpr uint64_t kExponentBits = 0x7f800000;
constexpr uint64_t kSmallestNormal = 0x00800000;
constexpr uint64_t kOne = 0x3f800000;
constexpr uint64_t kCanonicalNan = 0x7fffffff;

// An f32 `min` or `max` of two.
bool isMinOrMax(const ir::Statement& statement);
inline bool isMinOrMax(const Term& term) { return term.definition() != nullptr && isMinOrMax(*term.definition()); }

// x, of |x| by `abs` or by a mask. The two differ in the bits of a NaN.
std::optional<Term> matchMagnitude(const Term& term);

// A predicate that holds just if x is NaN, or just if it is not.
struct NanTest {
  Term x;
  bool holdsForNan;
};
std::optional<NanTest> matchNanTest(const Term& test);

// A function without such a statement has no flush.
bool mayTestForSubnormal(const ir::Statement& statement);
// x, of a term that is x with a subnormal replaced by the zero of its sign, and every other bit kept, except that
// a flushing conversion makes a NaN canonical.
std::optional<Term> matchFlush(const Term& term);

}  // namespace ptxopt::passes
