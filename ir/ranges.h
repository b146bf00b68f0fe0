// Runs a few instructions on a whole range of inputs at once. That shows what they compute, however it is spelled.
#pragma once

#include <boost/container/static_vector.hpp>
#include <span>

#include "ir/term.h"

namespace ptxopt::ir {

// The numbers of up to 32 bits from `least` to `most`, taken as unsigned.
struct Range {
  static constexpr Range only(uint32_t bits) { return {.least = bits, .most = bits}; }

  [[nodiscard]] bool isConstant() const { return least == most; }
  [[nodiscard]] bool contains(const Range& other) const { return least <= other.least && other.most <= most; }
  // The bits below those that all the numbers share.
  [[nodiscard]] uint32_t varyingBits() const;
  // This range for the input whose bits are to be followed.
  [[nodiscard]] Range traced() const { return {.least = least, .most = most, .copiedBits = UINT32_MAX}; }
  // Whether a result always has these bits in common with the traced input, which is in the given range.
  [[nodiscard]] bool copies(const Range& input, uint32_t bits) const;

  uint32_t least = 0;
  uint32_t most = UINT32_MAX;
  uint32_t copiedBits = 0;  // Equal to those of the traced input.
};

// The positive f32 numbers by kind.
namespace floats {
constexpr uint32_t kSignBit = 0x80000000;
constexpr Range kZero = Range::only(0);
constexpr Range kSubnormal{.least = 1, .most = 0x007fffff};
constexpr Range kNormal{.least = 0x00800000, .most = 0x7f7fffff};
constexpr Range kInfinity = Range::only(0x7f800000);
constexpr Range kNan{.least = 0x7f800001, .most = 0x7fffffff};

constexpr Range withSign(const Range& kind, uint32_t sign) {
  return {.least = (kind.least & ~kSignBit) | sign, .most = (kind.most & ~kSignBit) | sign};
}
constexpr std::array kKinds{kSubnormal,
                            kNan,
                            kZero,
                            kNormal,
                            kInfinity,
                            withSign(kSubnormal, kSignBit),
                            withSign(kNan, kSignBit),
                            withSign(kZero, kSignBit),
                            withSign(kNormal, kSignBit),
                            withSign(kInfinity, kSignBit)};
bool isWithin(const Range& kind, const Range& range);  // With either sign.
}  // namespace floats

struct RangedInput {
  Term term;
  Range range;
};

// A range that holds all that the term can be for such inputs. It looks only at a few dozen instructions.
Range rangeOf(const Term& term, std::initializer_list<RangedInput> inputs);

// The values that the term may pass on, in whole or in part, through a few choices, masks and bounds. All
// dominate it, and the nearest come first.
boost::container::static_vector<Term, 8> possibleInputs(const Term& term);

}  // namespace ptxopt::ir
