// The statements of a function body, and their operands.
#pragma once

#include <boost/container/small_vector.hpp>
#include <initializer_list>
#include <limits>
#include <span>

#include "ir/mnemonic.h"

namespace ptxopt::ir {

using RegisterId = uint32_t;  // Indexes Function::registers.
using SymbolId = uint32_t;    // Indexes Function::symbols.
using ScopeId = uint32_t;     // Indexes Function::scopeParents.
using Position = uint32_t;    // Indexes Function::body.
constexpr uint32_t kNone = std::numeric_limits<uint32_t>::max();
constexpr RegisterId kCarryFlag = 0;

// Bytes of the module's source. Empty for what a pass made.
struct Span {
  uint32_t begin = 0;
  uint32_t end = 0;

  [[nodiscard]] bool empty() const { return begin == end; }
  [[nodiscard]] std::string_view in(std::string_view source) const { return source.substr(begin, end - begin); }
};

// Operands are flat: `mov.b64 {a, b}, c` has three, of which a and b share slot 0.
struct Operand {
  enum class Kind : uint8_t { Sink, Register, Immediate, Symbol };

  static Operand reg(RegisterId id) { return {.kind = Kind::Register, .id = id}; }
  static Operand immediate(uint64_t bits) { return {.kind = Kind::Immediate, .bits = bits}; }
  static Operand symbol(SymbolId id) { return {.kind = Kind::Symbol, .id = id}; }

  [[nodiscard]] bool isRegister() const { return kind == Kind::Register; }
  [[nodiscard]] bool isImmediate() const { return kind == Kind::Immediate; }
  [[nodiscard]] bool isImmediate(uint64_t value) const { return isImmediate() && bits == value; }
  [[nodiscard]] bool isSymbol() const { return kind == Kind::Symbol; }
  [[nodiscard]] int64_t offset() const { return static_cast<int64_t>(bits); }
  // This register or symbol as the address [this+offset].
  [[nodiscard]] Operand at(int64_t offset) const {
    return {.kind = kind, .address = true, .id = id, .bits = static_cast<uint64_t>(offset)};
  }

  Kind kind = Kind::Sink;
  uint8_t slot = 0;  // Its place in the comma-separated list. Two unbraced operands in one slot are `p|q`.
  bool written : 1 = false;
  bool braced : 1 = false;
  bool address : 1 = false;
  bool negated : 1 = false;  // `!p`
  uint32_t id = 0;           // A RegisterId or SymbolId.
  // An immediate's bits, zero-extended from its type; the offset of an address or symbol;
  // in an opaque instruction, where the name stands in the source.
  uint64_t bits = 0;
};

using Operands =
    boost::container::small_vector<Operand, 4, void,
                                   boost::container::small_vector_options_t<boost::container::stored_size<uint32_t>>>;

// What stands between two commas: one operand, or a vector in braces.
struct Slot {
  Slot(Operand operand) : operands{operand} {}  // NOLINT(google-explicit-constructor)
  static Slot vector(std::span<const Operand> elements);
  static Slot vector(std::initializer_list<Operand> elements) { return vector(std::span(elements)); }

  Operands operands;

 private:
  Slot() = default;
};

struct Statement {
  enum class Kind : uint8_t { Instruction, Label, Declaration, Location, Pragma, Directive, OpenScope, CloseScope };

  static Statement instruction(const Mnemonic& mnemonic, std::span<const Slot> slots);
  static Statement label(SymbolId label);
  // `.pragma "nounroll";`, the only pragma that a pass makes.
  static Statement noUnroll() { return {.kind = Kind::Pragma, .edited = true}; }

  [[nodiscard]] bool isInstruction() const { return kind == Kind::Instruction; }
  [[nodiscard]] bool isGuarded() const { return guard != kNone; }
  [[nodiscard]] bool isCall() const { return isInstruction() && mnemonic->opcode == Opcode::Call; }
  // Opcode::Unknown unless this is an instruction that is fully understood.
  [[nodiscard]] Opcode opcode() const { return isInstruction() && !opaque ? mnemonic->opcode : Opcode::Unknown; }
  [[nodiscard]] bool is(Opcode wanted) const { return opcode() == wanted; }
  [[nodiscard]] bool has(Modifier modifier) const { return mnemonic->has(modifier); }
  [[nodiscard]] Type type() const { return mnemonic->type; }
  [[nodiscard]] Effect effect() const {
    return opaque && mnemonic->effect < Effect::Ordered ? Effect::Ordered : mnemonic->effect;
  }
  [[nodiscard]] std::span<const Operand> slot(unsigned index) const;
  // The type at which an operand is read or written; for part of a packed `mov`, that part's.
  [[nodiscard]] Type typeOf(const Operand& operand) const {
    return operand.braced ? typeOfElement(operand.slot) : mnemonic->slotType(operand.slot);
  }
  [[nodiscard]] Type typeOfElement(unsigned slot) const;
  // Whether ptxas takes a register declared with `registerType` in that operand's place.
  [[nodiscard]] bool accepts(const Operand& operand, Type registerType) const;

  Kind kind = Kind::Instruction;
  // Not fully understood, and printed as written. Its operands are just the registers and symbols that it names.
  // All are read, and those marked as written may be written.
  bool opaque = false;
  bool edited = false;  // Printed from these fields, not from the source.
  bool guardNegated = false;
  RegisterId guard = kNone;
  ScopeId scope = 0;
  Span source;
  const Mnemonic* mnemonic = nullptr;
  Operands operands;  // A label has its symbol here, and a directive the symbols that it names.
};

}  // namespace ptxopt::ir
