// The ways in which compilers spell the sign, the magnitude and the flush of an f32.
#pragma once

#include "passes/pass.h"

namespace ptxopt::passes {

constexpr uint64_t kSignBit = 0x80000000;
constexpr uint64_t kMagnitudeBits = 0x7fffffff;
constexpr uint64_t kExponentBits = 0x7f800000;
constexpr uint64_t kSmallestNormal = 0x00800000;
constexpr uint64_t kOne = 0x3f800000;
constexpr uint64_t kCanonicalNan = 0x7fffffff;

bool isFlushingConversion(const ir::Statement& statement);
// x, of |x| by `abs` or by a mask. The two differ in the bits of a NaN.
std::optional<Term> matchMagnitude(const Term& term);
// x, of a term that is x with a subnormal replaced by the zero of its sign, and every other bit kept, except that
// a flushing conversion makes a NaN canonical.
std::optional<Term> matchFlush(const Term& term);

}  // namespace ptxopt::passes
