// Writes 32-bit instructions, and hides that PTX has one carry flag.
#pragma once

#include <optional>

#include "ir/target.h"
#include "passes/carry/code.h"

namespace ptxopt::passes::carry {

// A word in a register, or a constant.
struct Limb {
  static Limb constant(uint64_t value) { return {.operand = ir::Operand::immediate(value), .max = value}; }
  [[nodiscard]] bool isConstant() const { return operand.isImmediate(); }
  [[nodiscard]] bool isZero() const { return max == 0; }

  ir::Operand operand = ir::Operand::immediate(0);
  uint64_t max = 0;
  bool inverted = false;  // The word is the complement of the register.
};

// A carry, or any other bit.
struct Flag {
  Flag operator!() const { return {.id = id, .negated = !negated}; }
  bool operator==(const Flag&) const = default;

  uint32_t id = 0;
  bool negated = false;
};

struct Added {
  Limb low;
  Limb high;                  // Of a full product only.
  std::optional<Flag> carry;  // If it was asked for and can be 1.
};

// ptxas keeps carries in predicates, and makes nothing of saving one with `addc t, 0, 0` (or `subc t, 0, -1`) and
// bringing it back with `add.cc _, t, -1` (or `sub.cc _, t, 1`). So any carry can enter any chain, and additions and
// subtractions never share the flag. Every carry is saved, and the saves that nothing reads are dropped later.
class Emitter {
 public:
  Emitter(Code& code, ir::MnemonicTable& mnemonics, const ir::Target& target)
      : code_(code), mnemonics_(mnemonics), target_(target) {}

  void emit(std::string_view mnemonic, std::initializer_list<ir::Slot> slots);
  // Emits `mnemonic result, a, b, c`.
  ir::Operand compute(unsigned width, std::string_view mnemonic, std::initializer_list<ir::Operand> sources);
  ir::Operand addRegister(unsigned width) { return code_.addRegister(width); }
  [[nodiscard]] const ir::Target& target() const { return target_; }
  // Other code may run here.
  void forgetCarry() { inFlag_.reset(); }

  // a + b + carry, where at most one of a and b is a constant.
  Added add(Limb a, Limb b, std::optional<Flag> carry, bool wantsCarry);
  // a + ~b + 1, for a plain register a and an inverted b.
  Added subtract(const Limb& a, const Limb& b, bool wantsCarry);
  // a * b + (high:low) + carry
  Added multiplyAdd(Limb a, Limb b, Limb low, Limb high, std::optional<Flag> carry, bool wantsCarry);
  // The low word of a * b + addend + carry.
  Limb multiplyAddLow(Limb a, Limb b, const Limb& addend, std::optional<Flag> carry);
  Limb select(Flag condition, Limb ifTrue, Limb ifFalse);

  ir::Operand plain(const Limb& limb);
  Flag flagOfWord(ir::Operand word);
  Flag flagOfPredicate(ir::Operand predicate);
  Limb wordOf(Flag flag);
  ir::Operand predicateOf(Flag flag);

 private:
  enum class Family : uint8_t { Add, Subtract };
  // What is at hand of a flag [0] and of its negation [1]. A sink where nothing is.
  struct Forms {
    std::array<ir::Operand, 2> word;
    std::array<ir::Operand, 2> predicate;
  };

  void bringIntoFlag(Flag flag, Family family);
  Flag saveCarry(Family family);
  Added chained(Family family, const Limb& a, const Limb& b, bool readsCarry, uint64_t max, bool wantsCarry);
  // A predicate, and whether the flag is its negation.
  std::pair<ir::Operand, bool> anyPredicateOf(Flag flag);

  Code& code_;
  ir::MnemonicTable& mnemonics_;
  ir::Target target_;
  std::vector<Forms> flags_;
  std::vector<ir::Operand> complements_;  // For each register.
  std::optional<std::pair<Flag, Family>> inFlag_;
};

}  // namespace ptxopt::passes::carry
