// An opcode with its modifiers, such as "mad.lo.cc.u32", decoded once for each module.
#pragma once

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <deque>
#include <mutex>
#include <string>

#include "ir/opcode.h"
#include "ir/type.h"

namespace ptxopt::ir {

// clang-format off
enum class Modifier : uint8_t {
  Lo, Hi, Wide, Cc, Sat, Ftz, Approx, Full, Relu, NaN, Xorsign, Abs, Left, Right, Wrap, Clamp, Shiftamt, To, Uni,
  Nc, Pack, Add, And, Or, Xor, Finite, Infinite, Number, NotANumber, Normal, Subnormal,
  Volatile, Relaxed, Acquire, Release, Mmio,
  Hint,  // Any cache operator, eviction priority, prefetch size or scope; the text tells which.
};
// The unsigned spellings lo, ls, hi and hs decode as Lt, Le, Gt and Ge.
enum class Comparison : uint8_t { None, Eq, Ne, Lt, Le, Gt, Ge, Equ, Neu, Ltu, Leu, Gtu, Geu, Num, Nan };
enum class Rounding : uint8_t { None, Rn, Rz, Rm, Rp, Rni, Rzi, Rmi, Rpi };
// clang-format on

struct Mnemonic {
  explicit Mnemonic(std::string_view spelling);

  [[nodiscard]] bool has(Modifier modifier) const { return ((modifiers >> static_cast<int>(modifier)) & 1) != 0; }
  // The type of the operand at a place in the comma-separated list; None for an address or a label.
  [[nodiscard]] Type slotType(unsigned slot) const { return slot < slotTypes.size() ? slotTypes[slot] : Type::None; }

  std::string text;
  Opcode opcode = Opcode::Unknown;
  Effect effect = Effect::Async;
  Type type = Type::None;        // The first type suffix.
  Type sourceType = Type::None;  // The second.
  Space space = Space::Generic;
  Comparison comparison = Comparison::None;
  Rounding rounding = Rounding::None;
  uint8_t vectorLength = 1;
  uint64_t modifiers = 0;
  std::string slots;  // The letters of OpcodeRow::operands.
  std::array<Type, 8> slotTypes{};
  uint8_t requiredSlots = 0;
  bool readsCarry = false;
  bool writesCarry = false;
  bool understood = false;  // The operands and every modifier are known.
};

// Owns a module's mnemonics, so that two are equal just when their addresses are. Safe from many threads.
class MnemonicTable {
 public:
  const Mnemonic& operator[](std::string_view spelling);

 private:
  std::mutex mutex_;
  std::deque<Mnemonic> mnemonics_;
  boost::unordered_flat_map<std::string_view, const Mnemonic*> bySpelling_;
};

}  // namespace ptxopt::ir
