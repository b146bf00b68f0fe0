// Where each byte of a value comes from, through shifts, masks, extensions, packs and prmt.
#pragma once

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>

#include "ir/analyses.h"

namespace ptxopt::ir {

// A constant, a byte of a value, or that byte's top bit eight times over.
struct Byte {
  static Byte constant(uint64_t bits) { return {.index = static_cast<uint8_t>(bits)}; }

  [[nodiscard]] bool isConstant() const { return value == kNone; }
  [[nodiscard]] bool isZero() const { return *this == Byte{}; }
  // What a signed extension fills with, if this is the top byte.
  [[nodiscard]] Byte sign() const {
    return isConstant() ? constant(index < 0x80 ? 0 : 0xff) : Byte{.value = value, .index = index, .isSign = true};
  }
  auto operator<=>(const Byte&) const = default;

  ValueId value = kNone;
  uint8_t index = 0;  // Counted from the least significant; for a constant, its bits.
  bool isSign = false;
};

// Bytes above the value's width are zero.
using ByteMap = std::array<Byte, 8>;

// Maps are worked out when first asked for.
class Bytes {
 public:
  // A rewrite that looks past its block may pull work into a loop.
  enum class Reach : uint8_t { Block, Function };

  Bytes(const Function& function, Analyses& analyses, Reach reach)
      : function_(function), analyses_(analyses), reach_(reach) {}

  // Whether the value's definition only moves bytes. If not, its map names the value itself.
  bool isShuffle(ValueId id) { return entry(id).isShuffle; }
  ByteMap of(ValueId id) { return entry(id).map; }
  // The value's own bytes, with those that are known in their place.
  [[nodiscard]] ByteMap itself(ValueId id) const;
  // Of what a reachable statement reads, whole even if it uses only a part. Nothing for a symbol or an undefined value.
  std::optional<ByteMap> operand(Position position, size_t index);
  [[nodiscard]] unsigned sizeOf(ValueId id) const { return bitWidth(function_.typeOf(analyses_.values()[id].reg)) / 8; }

 private:
  struct Entry {
    ByteMap map;
    bool isShuffle;
  };

  Entry entry(ValueId id);
  std::optional<ByteMap> derive(const Value& value);
  std::optional<ByteMap> moved(const Value& value);
  std::optional<ByteMap> multiplied(Position position);
  std::optional<ByteMap> masked(Position position);
  std::optional<ByteMap> field(Position position);
  std::optional<unsigned> wholeBytes(Position position, size_t index);

  const Function& function_;
  Analyses& analyses_;
  Reach reach_;
  boost::unordered_flat_map<ValueId, Entry> entries_;
  unsigned depth_ = 0;
};

}  // namespace ptxopt::ir
