#include "ir/bytes.h"

#include <algorithm>

namespace ptxopt::ir {
namespace {

constexpr unsigned kDeepest = 64;
constexpr uint64_t kLowestBits = 0x0101010101010101;

ByteMap constantMap(uint64_t bits) {
  ByteMap map;
  for (unsigned index = 0; index < map.size(); ++index) map.at(index) = Byte::constant(bits >> (8 * index));
  return map;
}

// `count` bytes from `first` on, moved to the bottom and extended.
ByteMap slice(const ByteMap& map, unsigned first, unsigned count, bool isSigned = false) {
  ByteMap result;
  result.fill(isSigned ? map.at(first + count - 1).sign() : Byte{});
  std::copy_n(map.begin() + first, count, result.begin());
  return result;
}

ByteMap extended(const ByteMap& map, Type from) { return slice(map, 0, bitWidth(from) / 8, isSigned(from)); }

ByteMap shiftedLeft(const ByteMap& map, unsigned count) {
  ByteMap result;
  std::copy(map.begin(), map.end() - count, result.begin() + count);
  return result;
}

// or, xor and add agree where each byte has a zero on one side.
std::optional<ByteMap> joined(const std::optional<ByteMap>& a, const std::optional<ByteMap>& b, unsigned size) {
  if (!a || !b) return std::nullopt;
  ByteMap result;
  for (unsigned index = 0; index < size; ++index) {
    if (!a->at(index).isZero() && !b->at(index).isZero()) return std::nullopt;
    result.at(index) = a->at(index).isZero() ? b->at(index) : a->at(index);
  }
  return result;
}

ByteMap concatenated(ByteMap low, const ByteMap& high) {
  std::copy_n(high.begin(), 4, low.begin() + 4);
  return low;
}

ByteMap permuted(const ByteMap& sources, uint64_t selector) {
  ByteMap result;
  for (unsigned index = 0; index < 4; ++index, selector >>= 4) {
    const Byte& source = sources.at(selector & 7);
    result.at(index) = (selector & 8) == 0 ? source : source.sign();
  }
  return result;
}

}  // namespace

Bytes::Entry Bytes::entry(ValueId id) {
  if (const auto found = entries_.find(id); found != entries_.end()) return found->second;
  const unsigned size = sizeOf(id);
  const Statement* definition = analyses_.values().definition(id);
  std::optional<ByteMap> map;
  if (definition != nullptr && size >= 2 && size <= 8 && depth_ < kDeepest) {
    ++depth_;
    map = derive(analyses_.values()[id]);
    --depth_;
  }
  return entries_[id] = {.map = map ? slice(*map, 0, size) : itself(id), .isShuffle = map.has_value()};
}

ByteMap Bytes::itself(ValueId id) const {
  const Known& known = analyses_.knownBits()[id];
  if (known.isConstant()) return constantMap(known.ones);
  ByteMap map;
  for (uint8_t index = 0; index < std::min(sizeOf(id), 8U); ++index) {
    if (static_cast<uint8_t>(known.zeros >> (8 * index)) != 0xff) map.at(index) = {.value = id, .index = index};
  }
  return map;
}

std::optional<ByteMap> Bytes::operand(Position position, size_t index) {
  const Operand& operand = function_.body[position].operands[index];
  if (operand.isImmediate()) return constantMap(operand.bits);
  const ValueId id = analyses_.values().operand(position, index);
  if (id == kNone || id == Values::kUndefined || sizeOf(id) < 2 || sizeOf(id) > 8) return std::nullopt;
  const bool isNear = reach_ == Reach::Function || analyses_.values()[id].block == analyses_.flow().blockOf(position);
  return isNear ? of(id) : itself(id);
}

// A constant count of bits, as bytes.
std::optional<unsigned> Bytes::wholeBytes(Position position, size_t index) {
  const Known count = analyses_.knownBits().operand(position, index);
  if (!count.isConstant() || count.ones % 8 != 0 || count.ones > 64) return std::nullopt;
  return static_cast<unsigned>(count.ones / 8);
}

std::optional<ByteMap> Bytes::derive(const Value& value) {
  const Position position = value.position;
  const Mnemonic& mnemonic = *function_.body[position].mnemonic;
  if (mnemonic.opcode == Opcode::Mov) return moved(value);
  if (!isInteger(mnemonic.type) || mnemonic.has(Modifier::Sat) || mnemonic.has(Modifier::Cc)) return std::nullopt;
  const unsigned size = bitWidth(mnemonic.slotType(0)) / 8;
  const auto in = [&](size_t index) { return operand(position, index); };
  switch (mnemonic.opcode) {
    case Opcode::Or:
    case Opcode::Xor:
    case Opcode::Add: return joined(in(1), in(2), size);
    case Opcode::And: return masked(position);
    case Opcode::Mul: return multiplied(position);
    case Opcode::Mad: {
      const auto product = multiplied(position);
      return product ? joined(product, in(3), size) : std::nullopt;
    }
    case Opcode::Shl:
    case Opcode::Shr: {
      const auto count = wholeBytes(position, 2);
      const auto source = count && *count < size ? in(1) : std::nullopt;
      if (!source) return std::nullopt;
      return mnemonic.opcode == Opcode::Shl ? shiftedLeft(*source, *count)
                                            : slice(*source, *count, size - *count, isSigned(mnemonic.type));
    }
    case Opcode::Shf: {
      const auto count = wholeBytes(position, 3);
      if (!count || *count >= 4 || !in(1) || !in(2)) return std::nullopt;
      return slice(concatenated(*in(1), *in(2)), mnemonic.has(Modifier::Left) ? 4 - *count : *count, 4);
    }
    case Opcode::Prmt: {
      const Known selector = analyses_.knownBits().operand(position, 3);
      if (!selector.isConstant() || !in(1) || !in(2)) return std::nullopt;
      return permuted(concatenated(*in(1), *in(2)), selector.ones);
    }
    case Opcode::Cvt:
      if (!isInteger(mnemonic.sourceType) || !in(1)) return std::nullopt;
      return extended(extended(*in(1), mnemonic.sourceType), mnemonic.type);
    case Opcode::Bfe:
    case Opcode::Bfi: return field(position);
    default: return std::nullopt;
  }
}

std::optional<ByteMap> Bytes::moved(const Value& value) {
  const Statement& statement = function_.body[value.position];
  const Operands& operands = statement.operands;
  if (bitWidth(statement.type()) > 64) return std::nullopt;
  const size_t targets = statement.slot(0).size();
  const unsigned partSize = bitWidth(statement.typeOf(operands.back())) / 8;
  ByteMap whole;
  for (size_t index = targets; index < operands.size(); ++index) {
    const auto part = operand(value.position, index);
    if (!part) return std::nullopt;
    std::copy_n(part->begin(), partSize, whole.begin() + ((index - targets) * partSize));
  }
  const unsigned size = bitWidth(statement.typeOf(operands.front())) / 8;
  return slice(whole, value.operand * size, size);
}

// By a sum of powers of 256, such as 0x0101, if the shifted copies do not meet.
std::optional<ByteMap> Bytes::multiplied(Position position) {
  const Statement& statement = function_.body[position];
  const Known factor = analyses_.knownBits().operand(position, 2);
  if (statement.has(Modifier::Hi) || !factor.isConstant() || (factor.ones & ~kLowestBits) != 0) return std::nullopt;
  const auto source = operand(position, 1);
  if (!source) return std::nullopt;
  std::optional<ByteMap> product = ByteMap{};
  for (unsigned count = 0; count < 8; ++count) {
    if (((factor.ones >> (8 * count)) & 1) == 0) continue;
    const ByteMap copy = shiftedLeft(extended(*source, statement.type()), count);
    product = joined(product, copy, bitWidth(statement.mnemonic->slotType(0)) / 8);
  }
  return product;
}

std::optional<ByteMap> Bytes::masked(Position position) {
  const size_t maskIndex = analyses_.knownBits().operand(position, 2).isConstant() ? 2 : 1;
  const Known mask = analyses_.knownBits().operand(position, maskIndex);
  auto map = mask.isConstant() ? operand(position, 3 - maskIndex) : std::nullopt;
  if (!map) return std::nullopt;
  // A compiler leaves out of the mask the bits that it knows to be zero.
  const uint64_t kept = mask.ones | analyses_.knownBits().operand(position, 3 - maskIndex).zeros;
  for (unsigned index = 0; index < map->size(); ++index) {
    if (static_cast<uint8_t>(mask.ones >> (8 * index)) == 0) {
      map->at(index) = {};
    } else if (static_cast<uint8_t>(kept >> (8 * index)) != 0xff) {
      return std::nullopt;
    }
  }
  return map;
}

// bfe and bfi of whole bytes within the register.
std::optional<ByteMap> Bytes::field(Position position) {
  const Statement& statement = function_.body[position];
  const size_t last = statement.operands.size() - 1;
  const auto first = wholeBytes(position, last - 1);
  const auto count = wholeBytes(position, last);
  if (!first || !count || *count == 0 || *first + *count > bitWidth(statement.type()) / 8) return std::nullopt;
  const auto source = operand(position, 1);
  if (!source) return std::nullopt;
  if (statement.is(Opcode::Bfe)) return slice(*source, *first, *count, isSigned(statement.type()));
  auto result = operand(position, 2);
  if (result) std::copy_n(source->begin(), *count, result->begin() + *first);
  return result;
}

}  // namespace ptxopt::ir
