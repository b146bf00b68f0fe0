#include "ir/evaluator.h"

#include <algorithm>
#include <array>
#include <bit>

#include "ir/evaluator_float.h"
#include "ir/soft_float.h"

namespace ptxopt::ir {
namespace {

__extension__ using Int128 = __int128;
using Sources = std::span<const uint64_t>;

// The number in the low `width` bits.
Int128 numberOf(uint64_t bits, unsigned width, bool isSigned) {
  return isSigned ? Int128{signExtend(bits, width)} : Int128{bits & lowMask(width)};
}

Int128 numberOf(uint64_t bits, Type type) { return numberOf(bits, bitWidth(type), isSigned(type)); }

uint64_t saturate(Int128 number, unsigned width, bool isSigned) {
  const Int128 highest = lowMask(isSigned ? width - 1 : width);
  return static_cast<uint64_t>(std::clamp(number, isSigned ? -highest - 1 : 0, highest)) & lowMask(width);
}

Evaluation addWithCarry(const Mnemonic& mnemonic, uint64_t a, uint64_t b, bool carry) {
  const Type type = mnemonic.slotType(0);
  const unsigned width = bitWidth(type);
  const Uint128 total = Uint128{a & lowMask(width)} + (b & lowMask(width)) + (carry ? 1 : 0);
  if (!mnemonic.has(Modifier::Sat)) return {.value = static_cast<uint64_t>(total), .carry = (total >> width) != 0};
  return {.value = saturate(numberOf(a, type) + numberOf(b, type) + (carry ? 1 : 0), width, isSigned(type))};
}

uint64_t multiply(const Mnemonic& mnemonic, Sources in) {
  const bool is24 = mnemonic.opcode == Opcode::Mul24 || mnemonic.opcode == Opcode::Mad24;
  const unsigned width = is24 ? 24 : bitWidth(mnemonic.type);
  const auto factor = [&](uint64_t bits) {
    return static_cast<Uint128>(numberOf(bits, width, isSigned(mnemonic.type)));
  };
  const Uint128 whole = factor(in[0]) * factor(in[1]);
  return static_cast<uint64_t>(mnemonic.has(Modifier::Hi) ? whole >> (is24 ? 16 : width) : whole);
}

bool holds(Comparison comparison, std::partial_ordering order) {
  using enum Comparison;
  if (order == std::partial_ordering::unordered) return comparison >= Equ && comparison != Num;
  switch (comparison) {
    case Eq:
    case Equ: return std::is_eq(order);
    case Ne:
    case Neu: return std::is_neq(order);
    case Lt:
    case Ltu: return std::is_lt(order);
    case Le:
    case Leu: return std::is_lteq(order);
    case Gt:
    case Gtu: return std::is_gt(order);
    case Ge:
    case Geu: return std::is_gteq(order);
    default: return comparison == Num;
  }
}

std::partial_ordering order(const Mnemonic& mnemonic, Type type, uint64_t a, uint64_t b) {
  if (isFloat(type)) return compareFloats(type, a, b, mnemonic.has(Modifier::Ftz));
  return numberOf(a, type) <=> numberOf(b, type);
}

// set and setp.
Evaluation compare(const Mnemonic& mnemonic, Sources in) {
  const Type type = mnemonic.slotType(1);
  const auto test = [&](unsigned shift) {
    return holds(mnemonic.comparison, order(mnemonic, type, in[0] >> shift, in[1] >> shift));
  };
  const auto combine = [&](bool result) {
    if (in.size() < 3) return result;
    const bool other = in[2] != 0;
    if (mnemonic.has(Modifier::And)) return result && other;
    return mnemonic.has(Modifier::Or) ? result || other : result != other;
  };
  const bool isPair = type == Type::F16x2 || type == Type::BF16x2;
  const bool first = combine(test(0));
  const bool second = combine(isPair ? test(16) : !test(0));
  if (mnemonic.opcode == Opcode::Setp) return {.value = first ? 1U : 0U, .second = second};
  const uint64_t truth = isFloat(mnemonic.type) ? FloatFormat::of(mnemonic.type).one() : lowMask(isPair ? 16 : 32);
  return {.value = (first ? truth : 0) | (isPair && second ? truth << 16 : 0)};
}

uint64_t convert(const Mnemonic& mnemonic, Sources in) {
  if (isFloat(mnemonic.type) || isFloat(mnemonic.sourceType)) return convertFloat(mnemonic, in);
  const unsigned width = bitWidth(mnemonic.type);
  const auto element = [&](uint64_t bits) {
    const Int128 number = numberOf(bits, mnemonic.sourceType);
    return mnemonic.has(Modifier::Sat) ? saturate(number, width, isSigned(mnemonic.type))
                                       : static_cast<uint64_t>(number);
  };
  if (!mnemonic.has(Modifier::Pack) || in.size() < 2) return element(in[0]);
  return (in.size() > 2 ? in[2] << 16 : 0) | (element(in[0]) << width) | element(in[1]);
}

// The 64-bit forms of bfe and bfi do not cut their position and length to 8 bits on hardware.
uint64_t fieldOperand(Type type, uint64_t bits) { return bitWidth(type) == 64 ? bits : bits & 0xff; }

uint64_t extractField(Type type, Sources in) {
  const uint64_t position = std::min<uint64_t>(fieldOperand(type, in[1]), 64);
  const auto length = static_cast<unsigned>(std::min<uint64_t>(fieldOperand(type, in[2]), 64));
  if (length == 0) return 0;
  return static_cast<uint64_t>(
      numberOf(static_cast<uint64_t>(numberOf(in[0], type) >> position), length, isSigned(type)));
}

uint64_t insertField(Type type, Sources in) {
  const uint64_t position = fieldOperand(type, in[2]);
  if (position >= 64) return in[1];
  const uint64_t mask = lowMask(static_cast<unsigned>(fieldOperand(type, in[3]))) << position;
  return (in[1] & ~mask) | ((in[0] << position) & mask);
}

uint64_t findBit(const Mnemonic& mnemonic, uint64_t bits) {
  const unsigned width = bitWidth(mnemonic.type);
  const uint64_t length = std::bit_width(numberOf(bits, mnemonic.type) < 0 ? ~bits & lowMask(width) : bits);
  return mnemonic.has(Modifier::Shiftamt) && length != 0 ? width - length : length - 1;
}

uint64_t reverseBits(uint64_t bits, unsigned width) {
  uint64_t result = 0;
  for (unsigned index = 0; index < width; ++index) result = (result << 1) | ((bits >> index) & 1);
  return result;
}

uint64_t funnelShift(const Mnemonic& mnemonic, Sources in) {
  const uint64_t count = mnemonic.has(Modifier::Clamp) ? std::min<uint64_t>(in[2], 32) : in[2] % 32;
  const uint64_t both = (in[1] << 32) | in[0];
  return mnemonic.has(Modifier::Left) ? (both << count) >> 32 : both >> count;
}

uint64_t permute(Sources in) {
  const uint64_t both = (in[1] << 32) | in[0];
  uint64_t result = 0;
  for (unsigned index = 0; index < 4; ++index) {
    const uint64_t selector = in[2] >> (4 * index);
    const uint64_t byte = (both >> (8 * (selector & 7))) & 0xff;
    result |= ((selector & 8) != 0 ? (byte >> 7) * 0xff : byte) << (8 * index);
  }
  return result;
}

uint64_t lookUpBits(Sources in) {
  uint64_t result = 0;
  for (unsigned row = 0; row < 8; ++row) {
    const auto literal = [&](unsigned index) { return (row & (4U >> index)) != 0 ? in[index] : ~in[index]; };
    if (((in[3] >> row) & 1) != 0) result |= literal(0) & literal(1) & literal(2);
  }
  return result;
}

uint64_t dotProduct(const Mnemonic& mnemonic, Sources in) {
  const unsigned width = mnemonic.opcode == Opcode::Dp4a ? 8 : 16;
  const uint64_t bytes = mnemonic.has(Modifier::Hi) ? in[1] >> 16 : in[1];
  Int128 total = in[2];
  for (unsigned lane = 0; lane < 32 / width; ++lane) {
    total += numberOf(in[0] >> (width * lane), width, isSigned(mnemonic.type)) *
             numberOf(bytes >> (8 * lane), 8, isSigned(mnemonic.sourceType));
  }
  return static_cast<uint64_t>(total);
}

uint64_t distance(Int128 a, Int128 b) { return static_cast<uint64_t>(a < b ? b - a : a - b); }

uint64_t byteDistances(const Mnemonic& mnemonic, Sources in) {
  const bool accumulates = mnemonic.has(Modifier::Add);
  uint64_t result = accumulates ? in[2] : 0;
  for (unsigned shift = 0; shift < 32; shift += 8) {
    const auto byte = [&](uint64_t bits) { return numberOf(bits >> shift, 8, isSigned(mnemonic.sourceType)); };
    uint64_t lane = distance(byte(in[0]), byte(in[1]));
    if (mnemonic.has(Modifier::Sat)) lane = saturate(lane, 8, isSigned(mnemonic.type));
    result += accumulates ? lane : lane << shift;
  }
  return result;
}

std::optional<uint64_t> evaluateInteger(const Mnemonic& mnemonic, Sources in) {
  using enum Opcode;
  const Type type = mnemonic.type;
  const unsigned width = bitWidth(type);
  const auto number = [&](size_t index) { return numberOf(in[index], type); };
  switch (mnemonic.opcode) {
    case Abs: return distance(number(0), 0);
    case And: return in[0] & in[1];
    case Bfe: return extractField(type, in);
    case Bfi: return insertField(type, in);
    case Bfind: return findBit(mnemonic, in[0]);
    case Brev: return reverseBits(in[0], width);
    case Clz: return width - std::bit_width(in[0]);
    case Cnot: return in[0] == 0 ? 1 : 0;
    case Div: return in[1] == 0 ? -1 : number(0) / number(1);
    case Dp2a:
    case Dp4a: return dotProduct(mnemonic, in);
    case Lop3: return lookUpBits(in);
    case Max:
    case Min: {
      const Int128 chosen = (number(0) < number(1)) == (mnemonic.opcode == Min) ? number(0) : number(1);
      return mnemonic.has(Modifier::Relu) && chosen < 0 ? 0 : chosen;
    }
    case Mul:
    case Mul24: return multiply(mnemonic, in);
    case Neg: return 0 - in[0];
    case Not: return ~in[0];
    case Or: return in[0] | in[1];
    case Popc: return std::popcount(in[0]);
    case Prmt: return permute(in);
    case Rem: return in[1] == 0 ? -1 : number(0) % number(1);
    case Sad: return distance(number(0), number(1)) + in[2];
    case Shf: return funnelShift(mnemonic, in);
    case Shl: return in[1] < width ? in[0] << in[1] : 0;
    case Shr: return number(0) >> std::min<uint64_t>(in[1], width);
    case Vabsdiff4: return byteDistances(mnemonic, in);
    case Xor: return in[0] ^ in[1];
    default: return std::nullopt;
  }
}

std::optional<Evaluation> evaluateUnmasked(const Mnemonic& mnemonic, Sources in, bool carry) {
  using enum Opcode;
  const auto plain = [](std::optional<uint64_t> value) {
    return value ? std::optional(Evaluation{.value = *value}) : std::nullopt;
  };
  switch (mnemonic.opcode) {
    case Mov: return plain(in[0]);
    case Selp: return plain(in[2] != 0 ? in[0] : in[1]);
    case Slct: return plain(std::is_gteq(order(mnemonic, mnemonic.sourceType, in[2], 0)) ? in[0] : in[1]);
    case Cvt: return plain(convert(mnemonic, in));
    case Set:
    case Setp: return compare(mnemonic, in);
    default: break;
  }
  if (isFloat(mnemonic.type)) return plain(evaluateFloat(mnemonic, in));
  switch (mnemonic.opcode) {
    case Add:
    case Addc: return addWithCarry(mnemonic, in[0], in[1], mnemonic.readsCarry && carry);
    case Sub:
    case Subc: return addWithCarry(mnemonic, in[0], ~in[1], !mnemonic.readsCarry || carry);
    case Mad:
    case Mad24:
    case Madc: return addWithCarry(mnemonic, multiply(mnemonic, in), in[2], mnemonic.readsCarry && carry);
    default: return plain(evaluateInteger(mnemonic, in));
  }
}

}  // namespace

std::optional<Evaluation> evaluate(const Mnemonic& mnemonic, std::span<const uint64_t> sources, bool carry) {
  const size_t slots = sources.size() + 1;
  if (!mnemonic.understood || mnemonic.effect != Effect::Pure || mnemonic.type == Type::B128 ||
      slots < mnemonic.requiredSlots || slots > mnemonic.slots.size()) {
    return std::nullopt;
  }
  std::array<uint64_t, 4> masked{};
  for (unsigned index = 0; index < sources.size(); ++index) {
    masked.at(index) = sources[index] & lowMask(bitWidth(mnemonic.slotType(index + 1)));
  }
  auto result = evaluateUnmasked(mnemonic, std::span(masked).first(sources.size()), carry);
  if (result) result->value &= lowMask(bitWidth(mnemonic.slotType(0)));
  return result;
}

}  // namespace ptxopt::ir
