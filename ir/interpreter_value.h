// What the interpreter's registers and memory hold. A bit is marked as undefined if it comes from a register or from
// local memory that was never written.
#pragma once

#include <span>
#include <vector>

#include "ir/mnemonic.h"
#include "ir/soft_float.h"

namespace ptxopt::ir {

struct MarkedByte {
  uint8_t value = 0;
  uint8_t undefined = 0;  // A mask.
};

using MarkedBytes = std::vector<MarkedByte>;

struct MarkedBits {
  // Little-endian; bytes beyond the sixteenth are ignored.
  static MarkedBits of(std::span<const MarkedByte> bytes);

  [[nodiscard]] MarkedBytes bytes(size_t count) const;
  // A width of 0 is that of a vector register, which keeps all.
  [[nodiscard]] MarkedBits truncated(unsigned width) const;
  [[nodiscard]] MarkedBits signExtended(unsigned width) const;
  [[nodiscard]] MarkedBits plus(uint64_t offset) const;

  MarkedBits operator<<(size_t count) const { return {value << count, undefined << count}; }
  MarkedBits operator>>(size_t count) const { return {value >> count, undefined >> count}; }
  MarkedBits operator|(const MarkedBits& other) const { return {value | other.value, undefined | other.undefined}; }

  Uint128 value = 0;
  Uint128 undefined = 0;  // A mask.
};

// The undefined bits of a pure instruction's result. Logic, shifts and selections are followed bit by bit; all other
// results are wholly undefined if any bit of a source is, and so is an integer divided by zero.
uint64_t undefinedResult(const Mnemonic& mnemonic, std::span<const MarkedBits> sources);

}  // namespace ptxopt::ir
