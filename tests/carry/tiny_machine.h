// What the lifter's instructions mean on words of a few bits. Shares no code with the lifter.
#pragma once

#include <stdexcept>
#include <vector>

#include "tests/carry/tiny_check.h"

namespace ptxopt::tests {

class TinyMachine {
 public:
  // Throws for a modifier that the machine would overlook.
  explicit TinyMachine(const TinyProgram& program)
      : registers(program.code.widths.size()), wordBits_(program.wordBits), widths_(program.code.widths) {
    using enum ir::Modifier;
    for (const ir::Statement& statement : program.code.statements) {
      uint64_t unknown = statement.mnemonic->modifiers;
      for (const ir::Modifier known : {Lo, Hi, Wide, Cc, Left, Right, Wrap, Clamp, And, Or, Xor}) {
        unknown &= ~(uint64_t{1} << static_cast<int>(known));
      }
      if (unknown != 0) lacks(statement);
    }
  }

  void execute(const ir::Statement& statement) {
    using enum ir::Opcode;
    statement_ = &statement;
    switch (statement.opcode()) {
      case Mov: return move();
      case Cvt: return out(0, extended(1));
      case Add:
      case Addc: return sum(in(1), in(2), false);
      case Sub:
      case Subc: return sum(in(1), in(2), true);
      case Neg: return out(0, 0 - in(1));
      case Mul: return out(0, product());
      case Mad:
      case Madc: return sum(product(), in(3), false);
      case Min: return out(0, std::is_lt(orderAt(1)) ? in(1) : in(2));
      case Max: return out(0, std::is_lt(orderAt(1)) ? in(2) : in(1));
      case And: return out(0, in(1) & in(2));
      case Or: return out(0, in(1) | in(2));
      case Xor: return out(0, in(1) ^ in(2));
      case Not: return out(0, ~in(1));
      case Shl: return out(0, in(1) << count(2));
      case Shr: return out(0, static_cast<uint64_t>(static_cast<int64_t>(extended(1)) >> count(2)));
      case Shf: return funnel();
      case Bfe: return out(0, field());
      case Bfi: {
        const uint64_t field = ir::lowMask(count(4)) << count(3);
        return out(0, ((in(1) << count(3)) & field) | (in(2) & ~field));
      }
      case Selp: return out(0, in(3) != 0 ? in(1) : in(2));
      case Set: return out(0, combined(compare(1)) ? ~uint64_t{0} : 0);
      case Setp: return setPredicates();
      default: lacks(statement);
    }
  }

  std::vector<uint64_t> registers;

 private:
  [[noreturn]] static void lacks(const ir::Statement& statement) {
    throw std::logic_error("TinyMachine lacks " + statement.mnemonic->text);
  }

  [[nodiscard]] unsigned widthAt(size_t index) const {
    return tinyWidth(ir::bitWidth(statement_->typeOf(statement_->operands[index])), wordBits_);
  }
  [[nodiscard]] unsigned count(size_t index) const {
    const ir::Operand& operand = statement_->operands[index];
    return static_cast<unsigned>(operand.isRegister() ? registers[operand.id] : operand.bits);
  }
  [[nodiscard]] uint64_t in(size_t index) const {
    return (count(index) ^ (statement_->operands[index].negated ? 1 : 0)) & ir::lowMask(widthAt(index));
  }
  // By the sign of an operand's type.
  [[nodiscard]] uint64_t extended(uint64_t value, size_t index) const {
    const bool isSigned = ir::isSigned(statement_->typeOf(statement_->operands[index]));
    return isSigned ? static_cast<uint64_t>(ir::signExtend(value, widthAt(index)))
                    : value & ir::lowMask(widthAt(index));
  }
  [[nodiscard]] uint64_t extended(size_t index) const { return extended(in(index), index); }
  void out(size_t index, uint64_t value) {
    const ir::RegisterId reg = statement_->operands[index].id;
    registers[reg] = extended(value, index) & ir::lowMask(tinyWidth(widths_[reg], wordBits_));
  }

  void move() {
    const size_t results = statement_->slot(0).size();
    uint64_t whole = 0;
    for (size_t index = statement_->operands.size(); index-- > results;) whole = (whole << widthAt(index)) | in(index);
    for (size_t index = 0; index < results; ++index) out(index, whole >> (index * widthAt(index)));
  }

  void sum(uint64_t a, uint64_t b, bool subtracts) {
    const uint64_t carry = statement_->mnemonic->readsCarry ? flag_ : 0;
    const uint64_t result = subtracts ? a - b - carry : a + b + carry;
    if (statement_->mnemonic->writesCarry) flag_ = (result >> widthAt(0)) & 1;
    out(0, result);
  }

  [[nodiscard]] uint64_t product() const {
    const uint64_t whole = extended(1) * extended(2);
    return (statement_->has(ir::Modifier::Hi) ? whole >> widthAt(1) : whole) & ir::lowMask(widthAt(0));
  }

  [[nodiscard]] uint64_t field() const {
    if (count(3) == 0) return 0;
    const uint64_t bits = (extended(1) >> count(2)) & ir::lowMask(count(3));
    return ir::isSigned(statement_->type()) ? static_cast<uint64_t>(ir::signExtend(bits, count(3))) : bits;
  }

  void funnel() {
    const unsigned bits = statement_->has(ir::Modifier::Wrap) ? count(3) % wordBits_ : std::min(count(3), wordBits_);
    const uint64_t both = (in(2) << wordBits_) | in(1);
    out(0, statement_->has(ir::Modifier::Left) ? (both << bits) >> wordBits_ : both >> bits);
  }

  // Of the operand at `first` with the next.
  [[nodiscard]] std::strong_ordering orderAt(size_t first) const {
    return static_cast<int64_t>(extended(first)) <=> static_cast<int64_t>(extended(first + 1));
  }

  [[nodiscard]] bool compare(size_t first) const {
    using enum ir::Comparison;
    const auto order = orderAt(first);
    const ir::Comparison comparison = statement_->mnemonic->comparison;
    if (std::is_lt(order)) return comparison == Ne || comparison == Lt || comparison == Le;
    if (std::is_eq(order)) return comparison == Eq || comparison == Le || comparison == Ge;
    return comparison == Ne || comparison == Gt || comparison == Ge;
  }

  [[nodiscard]] bool combined(bool holds) const {
    const bool other = in(statement_->operands.size() - 1) != 0;
    if (statement_->has(ir::Modifier::And)) return holds && other;
    if (statement_->has(ir::Modifier::Or)) return holds || other;
    return statement_->has(ir::Modifier::Xor) ? holds != other : holds;
  }

  void setPredicates() {
    const size_t results = statement_->slot(0).size();
    const bool holds = compare(results);
    out(0, combined(holds) ? 1 : 0);
    if (results == 2) out(1, combined(!holds) ? 1 : 0);
  }

  unsigned wordBits_;
  const std::vector<uint8_t>& widths_;
  const ir::Statement* statement_ = nullptr;
  uint64_t flag_ = 0;
};

}  // namespace ptxopt::tests
