#include "tests/proofs/real.h"

#include "tests/proofs/semantics.h"

namespace ptxopt::tests {
namespace {

using ir::Rounding;
using z3::expr;

constexpr unsigned kFactorBits = 24;
constexpr unsigned kSignificandBits = (2 * kFactorBits) + 4;  // A product, a carry, and three bits for rounding.
constexpr unsigned kExponentBits = 11;
constexpr int kZeroExponent = -500;  // Below that of any product.

expr atTop(const expr& bits) {
  return z3::concat(bits, bits.ctx().bv_val(0, kSignificandBits - bits.get_sort().bv_size()));
}

// The lowest bit is set if any that was shifted out is.
expr shiftedWithSticky(const expr& significand, const expr& count) {
  const expr by = resized(count, kSignificandBits);
  const expr lost = significand & ~z3::shl(~significand.ctx().bv_val(0, kSignificandBits), by);
  return z3::lshr(significand, by) | resized(bitOf(lost != 0), kSignificandBits);
}

}  // namespace

Real::Real(const expr& isNan, const expr& isInfinite, const expr& isNegative, expr exponent, expr significand)
    : bits_(isNan.ctx()) {
  z3::context& context = isNan.ctx();
  const expr isOrdinary = !isNan && !isInfinite && significand != 0;
  for (int step = 32; step > 0; step /= 2) {
    const expr isLow = z3::lshr(significand, static_cast<int>(kSignificandBits) - step) == 0;
    exponent = z3::ite(isLow, exponent - step, exponent);
    significand = z3::ite(isLow, z3::shl(significand, step), significand);
  }
  const expr flags = z3::concat(bitOf(isNan), z3::concat(bitOf(isInfinite && !isNan), bitOf(isNegative && !isNan)));
  bits_ = z3::concat(
      flags, z3::ite(isOrdinary, z3::concat(exponent, significand),
                     z3::concat(context.bv_val(kZeroExponent, kExponentBits), context.bv_val(0, kSignificandBits))));
}

expr Real::flag(unsigned index) const {
  const unsigned place = kExponentBits + kSignificandBits + index;
  return bits_.extract(place, place) == 1;
}

expr Real::exponent() const { return bits_.extract(kExponentBits + kSignificandBits - 1, kSignificandBits); }
expr Real::significand() const { return bits_.extract(kSignificandBits - 1, 0); }

Real Real::ofFloat(const expr& bits, ir::FloatFormat format) {
  const unsigned top = format.width() - 1;
  const expr field = bits.extract(top - 1, format.fractionBits);
  const expr fraction = bits.extract(format.fractionBits - 1, 0);
  const expr isSpecial = ~field == 0;
  return {isSpecial && fraction != 0, isSpecial, bits.extract(top, top) == 1,
          resized(field | resized(bitOf(field == 0), format.exponentBits), kExponentBits) - format.bias(),
          atTop(z3::concat(bitOf(field != 0), fraction))};
}

Real Real::ofSigned(const expr& integer) {
  z3::context& context = integer.ctx();
  const expr isNegative = z3::slt(integer, 0);
  return {context.bool_val(false), context.bool_val(false), isNegative,
          context.bv_val(integer.get_sort().bv_size() - 1, kExponentBits),
          atTop(z3::ite(isNegative, -integer, integer))};
}

Real Real::times(const Real& other) const {
  const auto factor = [](const Real& real) {
    return resized(real.significand().extract(kSignificandBits - 1, kSignificandBits - kFactorBits), 2 * kFactorBits);
  };
  const expr infinite = isInfinite() || other.isInfinite();
  return {isNan() || other.isNan() || (infinite && (isZero() || other.isZero())), infinite,
          isNegative() != other.isNegative(), exponent() + other.exponent() + 1, atTop(factor(*this) * factor(other))};
}

Real Real::plus(const Real& other, Rounding rounding) const {
  const auto magnitude = [](const Real& real) { return z3::concat(real.exponent(), real.significand()); };
  const expr swaps = other.isInfinite() || (!isInfinite() && z3::slt(magnitude(*this), magnitude(other)));
  const Real large(z3::ite(swaps, other.bits_, bits_));
  const Real small(z3::ite(swaps, bits_, other.bits_));

  const expr cancels = isNegative() != other.isNegative();
  const expr first = z3::lshr(large.significand(), 1);
  const expr second = shiftedWithSticky(small.significand(), large.exponent() - small.exponent() + 1);
  const expr total = z3::ite(cancels, first - second, first + second);
  const expr vanishes = cancels && total == 0 && !large.isInfinite();
  return {isNan() || other.isNan() || (cancels && small.isInfinite()), large.isInfinite(),
          z3::ite(vanishes, bits_.ctx().bool_val(rounding == Rounding::Rm), large.isNegative()), large.exponent() + 1,
          total};
}

expr Real::rounded(ir::FloatFormat format, Rounding rounding) const {
  z3::context& context = bits_.ctx();
  const auto number = [&](uint64_t value) { return context.bv_val(value, kSignificandBits); };
  const int leastExponent = 1 - format.bias();
  const expr isTiny = z3::slt(exponent(), leastExponent);
  const expr aligned = z3::ite(isTiny, shiftedWithSticky(significand(), leastExponent - exponent()), significand());
  const unsigned dropped = kSignificandBits - 1 - format.fractionBits;
  const expr rest = aligned.extract(dropped - 1, 0);

  const bool isNearest = rounding == Rounding::None || rounding == Rounding::Rn;
  const expr isOutward =
      z3::ite(isNegative(), context.bool_val(rounding == Rounding::Rm), context.bool_val(rounding == Rounding::Rp));
  const expr half = context.bv_val(uint64_t{1} << (dropped - 1), dropped);
  const expr goesUp = isNearest ? z3::ugt(rest, half) || (rest == half && aligned.extract(dropped, dropped) == 1)
                                : isOutward && rest != 0;
  // The leading 1 of a normal number adds to its exponent's field, and so does a carry out of the fraction.
  const expr field = z3::ite(isTiny, number(0), resized(exponent() - leastExponent, kSignificandBits));
  const expr finite = z3::shl(field, number(format.fractionBits)) + z3::lshr(aligned, number(dropped)) +
                      resized(bitOf(goesUp), kSignificandBits);
  const expr infinity = number(format.infinity());
  const expr overflow = z3::ite(context.bool_val(isNearest) || isOutward, infinity, infinity - 1);
  const expr size = z3::ite(isInfinite(), infinity, z3::ite(z3::uge(finite, infinity), overflow, finite));
  return z3::ite(isNan(), context.bv_val(format.canonicalNan(), format.width()),
                 z3::concat(bitOf(isNegative()), resized(size, format.width() - 1)));
}

}  // namespace ptxopt::tests
