// IEEE arithmetic on any binary format, in integers, so that no result depends on the host's rounding mode.
#pragma once

#include "ir/mnemonic.h"

namespace ptxopt::ir {

__extension__ using Uint128 = unsigned __int128;

// A number before rounding: significand * 2^exponent. The lowest bit of an inexact one is set.
struct Real {
  enum class Kind : uint8_t { Finite, Infinite, NaN };

  [[nodiscard]] bool isNan() const { return kind == Kind::NaN; }
  [[nodiscard]] bool isInfinite() const { return kind == Kind::Infinite; }
  [[nodiscard]] bool isZero() const { return kind == Kind::Finite && significand == 0; }

  Kind kind = Kind::Finite;
  bool negative = false;
  int exponent = 0;
  Uint128 significand = 0;
};

// The rounding mode decides only the sign of an exact zero.
Real sum(Real a, Real b, Rounding rounding);
Real product(const Real& a, const Real& b);
Real quotient(Real a, Real b);
Real squareRoot(Real a);
// Its exponent is not negative.
Real nearbyInteger(Real a, Rounding rounding);

struct FloatFormat {
  // For a pair such as .f16x2, the format of one half.
  static FloatFormat of(Type type);

  [[nodiscard]] unsigned width() const { return 1 + exponentBits + fractionBits; }
  [[nodiscard]] int bias() const { return (1 << (exponentBits - 1)) - 1; }
  [[nodiscard]] uint64_t signBit() const { return uint64_t{1} << (width() - 1); }
  [[nodiscard]] uint64_t infinity() const { return lowMask(exponentBits) << fractionBits; }
  [[nodiscard]] uint64_t one() const { return lowMask(exponentBits - 1) << fractionBits; }
  [[nodiscard]] uint64_t canonicalNan() const { return signBit() - 1; }
  [[nodiscard]] uint64_t magnitude(uint64_t bits) const { return bits & (signBit() - 1); }
  [[nodiscard]] bool isNan(uint64_t bits) const { return magnitude(bits) > infinity(); }
  [[nodiscard]] bool isSubnormal(uint64_t bits) const { return magnitude(bits) != 0 && (bits & infinity()) == 0; }
  [[nodiscard]] uint64_t flushed(uint64_t bits) const { return isSubnormal(bits) ? bits & signBit() : bits; }

  [[nodiscard]] Real decode(uint64_t bits) const;
  // With `flush`, the result is a zero if it would be subnormal when rounded with an unbounded exponent.
  [[nodiscard]] uint64_t encode(const Real& value, Rounding rounding, bool flush) const;

  unsigned exponentBits = 0;
  unsigned fractionBits = 0;
};

}  // namespace ptxopt::ir
