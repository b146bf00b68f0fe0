// What the interpreter's registers and memory hold. A bit is undefined if it comes from a register or from local
// memory that was never written.
#pragma once

#include <span>
#include <vector>

#include "ir/mnemonic.h"
#include "ir/soft_float.h"

namespace ptxopt::ir {

struct Byte {
  uint8_t value = 0;
  uint8_t undefined = 0;  // A mask.
};

using Data = std::vector<Byte>;

struct Bits {
  // Little-endian; bytes beyond the sixteenth are ignored.
  static Bits of(std::span<const Byte> bytes);

  [[nodiscard]] Data bytes(size_t count) const;
  // A width of 0 is that of a vector register, which keeps all.
  [[nodiscard]] Bits truncated(unsigned width) const;
  [[nodiscard]] Bits signExtended(unsigned width) const;
  [[nodiscard]] Bits plus(uint64_t offset) const;

  Bits operator<<(size_t count) const { return {value << count, undefined << count}; }
  Bits operator>>(size_t count) const { return {value >> count, undefined >> count}; }
  Bits operator|(const Bits& other) const { return {value | other.value, undefined | other.undefined}; }

  Uint128 value = 0;
  Uint128 undefined = 0;  // A mask.
};

// The undefined bits of a pure instruction's result. Logic, shifts and selections are followed bit by bit; all other
// results are wholly undefined if any bit of a source is.
uint64_t undefinedResult(const Mnemonic& mnemonic, std::span<const Bits> sources);

}  // namespace ptxopt::ir
