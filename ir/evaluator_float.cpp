#include "ir/evaluator_float.h"

#include <algorithm>
#include <array>

#include "ir/soft_float.h"

namespace ptxopt::ir {
namespace {

using enum Modifier;

// Orders all numbers, with -0 below +0.
int64_t rank(FloatFormat format, uint64_t bits) {
  const auto magnitude = static_cast<int64_t>(format.magnitude(bits));
  return (bits & format.signBit()) != 0 ? -1 - magnitude : magnitude;
}

uint64_t clampResult(const Mnemonic& mnemonic, FloatFormat format, uint64_t bits) {
  if (format.isNan(bits)) return mnemonic.has(Sat) ? 0 : bits;
  if ((mnemonic.has(Sat) || mnemonic.has(Relu)) && rank(format, bits) < 0) return 0;
  return mnemonic.has(Sat) ? std::min(bits, format.one()) : bits;
}

// Only f64 keeps the payload of an operand.
uint64_t resultNan(FloatFormat format, std::span<const uint64_t> sources) {
  if (format.width() < 64) return format.canonicalNan();
  const uint64_t quiet = uint64_t{1} << (format.fractionBits - 1);
  const auto nan = std::ranges::find_if(sources, [&](uint64_t bits) { return format.isNan(bits); });
  return quiet | (nan != sources.end() ? *nan : format.signBit() | format.infinity());
}

uint64_t minOrMax(const Mnemonic& mnemonic, FloatFormat format, std::span<const uint64_t> sources) {
  std::optional<uint64_t> best;
  uint64_t signs = 0;
  for (uint64_t bits : sources) {
    signs ^= bits & format.signBit();
    if (format.isNan(bits)) {
      if (mnemonic.has(NaN)) return format.canonicalNan();
      continue;
    }
    if (mnemonic.has(Abs)) bits = format.magnitude(bits);
    if (!best || (rank(format, bits) < rank(format, *best)) == (mnemonic.opcode == Opcode::Min)) best = bits;
  }
  if (!best) return resultNan(format, sources);
  return mnemonic.has(Xorsign) ? *best | signs : *best;
}

bool hasProperty(const Mnemonic& mnemonic, FloatFormat format, uint64_t bits) {
  const bool isFinite = format.magnitude(bits) < format.infinity();
  if (mnemonic.has(Finite)) return isFinite;
  if (mnemonic.has(Infinite)) return format.magnitude(bits) == format.infinity();
  if (mnemonic.has(Number)) return !format.isNan(bits);
  if (mnemonic.has(NotANumber)) return format.isNan(bits);
  if (mnemonic.has(Subnormal)) return format.isSubnormal(bits);
  return isFinite && !format.isSubnormal(bits);  // Zeros count as normal.
}

std::optional<Real> exactResult(const Mnemonic& mnemonic, FloatFormat format, std::span<const uint64_t> sources) {
  const auto real = [&](size_t index) { return format.decode(sources[index]); };
  switch (mnemonic.opcode) {
    case Opcode::Add: return sum(real(0), real(1), mnemonic.rounding);
    case Opcode::Sub: return sum(real(0), format.decode(sources[1] ^ format.signBit()), mnemonic.rounding);
    case Opcode::Mul: return product(real(0), real(1));
    case Opcode::Fma:
    case Opcode::Mad: return sum(product(real(0), real(1)), real(2), mnemonic.rounding);
    case Opcode::Div: return quotient(real(0), real(1));
    case Opcode::Rcp: return quotient({.significand = 1}, real(0));
    case Opcode::Sqrt: return squareRoot(real(0));
    case Opcode::Abs: return format.decode(format.magnitude(sources[0]));
    case Opcode::Neg: return format.decode(sources[0] ^ format.signBit());
    default: return std::nullopt;
  }
}

std::optional<uint64_t> evaluateLane(const Mnemonic& mnemonic, FloatFormat format, std::span<const uint64_t> sources) {
  switch (mnemonic.opcode) {
    case Opcode::Min:
    case Opcode::Max: return minOrMax(mnemonic, format, sources);
    case Opcode::Copysign: return (sources[0] & format.signBit()) | format.magnitude(sources[1]);
    case Opcode::Testp: return hasProperty(mnemonic, format, sources[0]) ? 1 : 0;
    default: break;
  }
  const std::optional<Real> exact = exactResult(mnemonic, format, sources);
  if (!exact) return std::nullopt;
  const uint64_t bits =
      exact->isNan() ? resultNan(format, sources) : format.encode(*exact, mnemonic.rounding, mnemonic.has(Ftz));
  return clampResult(mnemonic, format, bits);
}

Real fromInteger(Type type, uint64_t bits) {
  const int64_t extended = signExtend(bits, bitWidth(type));
  const bool negative = isSigned(type) && extended < 0;
  return {.negative = negative, .significand = negative ? 0 - static_cast<uint64_t>(extended) : bits};
}

uint64_t toInteger(const Mnemonic& mnemonic, const Real& value) {
  const unsigned width = bitWidth(mnemonic.type);
  const uint64_t topBit = uint64_t{1} << (width - 1);
  if (value.isNan()) return mnemonic.sourceType == Type::F64 || width == 64 ? topBit : 0;
  uint64_t limit = value.negative ? 0 : lowMask(width);
  if (isSigned(mnemonic.type)) limit = value.negative ? topBit : topBit - 1;
  const Real whole = nearbyInteger(value, mnemonic.rounding);
  const bool isHuge = whole.isInfinite() || whole.exponent > 64;
  const auto magnitude =
      isHuge ? limit : static_cast<uint64_t>(std::min<Uint128>(whole.significand << whole.exponent, limit));
  return value.negative ? 0 - magnitude : magnitude;
}

uint64_t convertLane(const Mnemonic& mnemonic, uint64_t bits) {
  const Type from = mnemonic.sourceType;
  const FloatFormat source = FloatFormat::of(from);
  const FloatFormat target = FloatFormat::of(mnemonic.type);
  // ptxas makes a copy or a shift of these, so a NaN keeps its bits.
  if (mnemonic.modifiers == 0 && mnemonic.rounding == Rounding::None) {
    if (from == mnemonic.type) return bits;
    if (from == Type::BF16 && mnemonic.type == Type::F32) return bits << 16;
  }
  if (mnemonic.has(Ftz) && from == Type::F32) bits = source.flushed(bits);
  Real value = isFloat(from) ? source.decode(bits) : fromInteger(from, bits);
  if (!isFloat(mnemonic.type)) return toInteger(mnemonic, value);
  if (mnemonic.rounding >= Rounding::Rni) value = nearbyInteger(value, mnemonic.rounding);
  const bool flush = mnemonic.has(Ftz) && mnemonic.type == Type::F32;
  return clampResult(mnemonic, target, target.encode(value, mnemonic.rounding, flush));
}

}  // namespace

std::optional<uint64_t> evaluateFloat(const Mnemonic& mnemonic, std::span<const uint64_t> sources) {
  if (mnemonic.has(Approx) || mnemonic.has(Full)) return std::nullopt;
  const FloatFormat format = FloatFormat::of(mnemonic.type);
  uint64_t result = 0;
  for (unsigned shift = 0; shift < bitWidth(mnemonic.type); shift += format.width()) {
    std::array<uint64_t, 4> lane{};
    std::ranges::transform(sources, lane.begin(), [&](uint64_t whole) {
      const uint64_t bits = (whole >> shift) & lowMask(format.width());
      return mnemonic.has(Ftz) ? format.flushed(bits) : bits;
    });
    const auto bits = evaluateLane(mnemonic, format, std::span(lane).first(sources.size()));
    if (!bits) return std::nullopt;
    result |= *bits << shift;
  }
  return result;
}

uint64_t convertFloat(const Mnemonic& mnemonic, std::span<const uint64_t> sources) {
  const uint64_t first = convertLane(mnemonic, sources[0]);
  return sources.size() == 1 ? first : (first << 16) | convertLane(mnemonic, sources[1]);
}

std::partial_ordering compareFloats(Type type, uint64_t a, uint64_t b, bool flush) {
  const FloatFormat format = FloatFormat::of(type);
  if (format.isNan(a) || format.isNan(b)) return std::partial_ordering::unordered;
  const auto key = [&](uint64_t bits) {
    return format.magnitude(flush ? format.flushed(bits) : bits) == 0 ? 0 : rank(format, bits);
  };
  return key(a) <=> key(b);
}

}  // namespace ptxopt::ir
