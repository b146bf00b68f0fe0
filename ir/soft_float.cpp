#include "ir/soft_float.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace ptxopt::ir {
namespace {

constexpr Real kNan{.kind = Real::Kind::NaN};

int bitLength(Uint128 value) {
  const auto high = static_cast<uint64_t>(value >> 64);
  return high != 0 ? 128 - std::countl_zero(high) : 64 - std::countl_zero(static_cast<uint64_t>(value));
}

void scaleTo(Real& value, int length) {
  const int shift = length - bitLength(value.significand);
  value.significand <<= shift;
  value.exponent -= shift;
}

Uint128 shiftRightSticky(Uint128 value, int count) {
  const Uint128 kept = count < 128 ? value >> count : 0;
  const bool isExact = count < 128 ? kept << count == value : value == 0;
  return kept | (isExact ? 0 : 1);
}

bool isNearest(Rounding rounding) {
  return rounding == Rounding::None || rounding == Rounding::Rn || rounding == Rounding::Rni;
}

bool pointsAwayFromZero(Rounding rounding, bool negative) {
  using enum Rounding;
  return negative ? rounding == Rm || rounding == Rmi : rounding == Rp || rounding == Rpi;
}

// The magnitude in units of 2^exponent.
Uint128 roundTo(const Real& value, int exponent, Rounding rounding) {
  const int dropped = exponent - value.exponent;
  if (dropped <= 0) return value.significand << -dropped;
  const Uint128 quarters = dropped == 1 ? value.significand << 1 : shiftRightSticky(value.significand, dropped - 2);
  const Uint128 whole = quarters >> 2;
  const auto rest = static_cast<unsigned>(quarters & 3);
  const bool up =
      isNearest(rounding) ? rest + (whole & 1) > 2 : rest != 0 && pointsAwayFromZero(rounding, value.negative);
  return whole + (up ? 1 : 0);
}

}  // namespace

Real sum(Real a, Real b, Rounding rounding) {
  const bool subtracts = a.negative != b.negative;
  if (a.isNan() || b.isNan() || (a.isInfinite() && b.isInfinite() && subtracts)) return kNan;
  if (a.isInfinite() || b.isInfinite()) return a.isInfinite() ? a : b;
  if (a.isZero() != b.isZero()) return a.isZero() ? b : a;
  scaleTo(a, 125);
  scaleTo(b, 125);
  if (std::pair(a.exponent, a.significand) < std::pair(b.exponent, b.significand)) std::swap(a, b);
  const Uint128 aligned = shiftRightSticky(b.significand, a.exponent - b.exponent);
  a.significand = subtracts ? a.significand - aligned : a.significand + aligned;
  if (subtracts && a.isZero()) a.negative = rounding == Rounding::Rm;
  return a;
}

Real product(const Real& a, const Real& b) {
  const bool negative = a.negative != b.negative;
  if (a.isNan() || b.isNan()) return kNan;
  if (a.isInfinite() || b.isInfinite()) {
    return a.isZero() || b.isZero() ? kNan : Real{.kind = Real::Kind::Infinite, .negative = negative};
  }
  return {.negative = negative, .exponent = a.exponent + b.exponent, .significand = a.significand * b.significand};
}

Real quotient(Real a, Real b) {
  const bool negative = a.negative != b.negative;
  if (a.isNan() || b.isNan() || (a.isInfinite() && b.isInfinite()) || (a.isZero() && b.isZero())) return kNan;
  if (a.isInfinite() || b.isZero()) return {.kind = Real::Kind::Infinite, .negative = negative};
  if (a.isZero() || b.isInfinite()) return {.negative = negative};
  scaleTo(a, 125);
  const Uint128 sticky = a.significand % b.significand != 0 ? 1 : 0;
  return {.negative = negative,
          .exponent = a.exponent - b.exponent,
          .significand = (a.significand / b.significand) | sticky};
}

Real squareRoot(Real a) {
  if (a.isZero()) return a;
  if (a.isNan() || a.negative) return kNan;
  if (a.isInfinite()) return a;
  scaleTo(a, 124);
  if (a.exponent % 2 != 0) scaleTo(a, 125);
  Uint128 root = 0;
  for (Uint128 bit = Uint128{1} << 62; bit != 0; bit >>= 1) {
    if ((root | bit) * (root | bit) <= a.significand) root |= bit;
  }
  return {.exponent = a.exponent / 2, .significand = root | (root * root != a.significand ? 1 : 0)};
}

Real nearbyInteger(Real a, Rounding rounding) {
  if (a.kind != Real::Kind::Finite || a.exponent >= 0) return a;
  return {.negative = a.negative, .significand = roundTo(a, 0, rounding)};
}

FloatFormat FloatFormat::of(Type type) {
  switch (type) {
    case Type::F16:
    case Type::F16x2: return {.exponentBits = 5, .fractionBits = 10};
    case Type::BF16:
    case Type::BF16x2: return {.exponentBits = 8, .fractionBits = 7};
    case Type::F64: return {.exponentBits = 11, .fractionBits = 52};
    default: return {.exponentBits = 8, .fractionBits = 23};
  }
}

Real FloatFormat::decode(uint64_t bits) const {
  const bool negative = (bits & signBit()) != 0;
  if (isNan(bits)) return kNan;
  if (magnitude(bits) == infinity()) return {.kind = Real::Kind::Infinite, .negative = negative};
  const auto field = static_cast<int>(magnitude(bits) >> fractionBits);
  return {.negative = negative,
          .exponent = std::max(field, 1) - bias() - static_cast<int>(fractionBits),
          .significand = (bits & lowMask(fractionBits)) | (field != 0 ? uint64_t{1} << fractionBits : 0)};
}

uint64_t FloatFormat::encode(const Real& value, Rounding rounding, bool flush) const {
  if (value.isNan()) return canonicalNan();
  const uint64_t sign = value.negative ? signBit() : 0;
  if (value.isInfinite()) return sign | infinity();
  if (value.isZero()) return sign;

  const auto fraction = static_cast<int>(fractionBits);
  const int leastUnit = 1 - bias() - fraction;
  const int unboundedUnit = value.exponent + bitLength(value.significand) - 1 - fraction;
  if (flush && unboundedUnit + bitLength(roundTo(value, unboundedUnit, rounding)) - 1 - fraction < leastUnit) {
    return sign;
  }
  const int unit = std::max(unboundedUnit, leastUnit);
  // The leading bit of the significand, and a carry out of it, add to the exponent field.
  const Uint128 rounded = (static_cast<Uint128>(unit - leastUnit) << fraction) + roundTo(value, unit, rounding);
  if (rounded < infinity()) return sign | static_cast<uint64_t>(rounded);
  return sign | (isNearest(rounding) || pointsAwayFromZero(rounding, value.negative) ? infinity() : infinity() - 1);
}

}  // namespace ptxopt::ir
