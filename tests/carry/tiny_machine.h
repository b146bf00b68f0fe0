// What the lifter's instructions mean on words of a few bits, and what the algebra's words are worth on an input.
#pragma once

#include <vector>

#include "passes/carry/lifter.h"

namespace ptxopt::tests {

namespace carry = passes::carry;

// "32-bit" registers have one word and "64-bit" ones two. Shares no code with the lifter.
class TinyMachine {
 public:
  TinyMachine(unsigned wordBits, std::vector<uint64_t>& registers) : wordBits_(wordBits), registers_(registers) {}

  void execute(const ir::Statement& statement) {
    using enum ir::Opcode;
    statement_ = &statement;
    const unsigned width = widthOf(statement.type());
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
      case And: return out(0, in(1) & in(2));
      case Or: return out(0, in(1) | in(2));
      case Xor: return out(0, in(1) ^ in(2));
      case Not: return out(0, ~in(1));
      case Shl: return out(0, in(1) << count(2));
      case Shr: return out(0, static_cast<uint64_t>(static_cast<int64_t>(extended(1)) >> count(2)));
      case Shf: return funnel();
      case Bfe: return out(0, (in(1) >> count(2)) & ir::lowMask(count(3)));
      case Bfi: {
        const uint64_t field = ir::lowMask(count(4)) << count(3);
        return out(0, ((in(1) << count(3)) & field) | (in(2) & ~field));
      }
      case Selp: return out(0, in(3) != 0 ? in(1) : in(2));
      case Set: return out(0, compare() ? ir::lowMask(width) : 0);
      default: return out(0, compare() ? 1 : 0);
    }
  }

 private:
  [[nodiscard]] unsigned widthOf(ir::Type type) const {
    return type == ir::Type::Pred ? 1 : ir::bitWidth(type) / 32 * wordBits_;
  }
  [[nodiscard]] unsigned widthAt(size_t index) const {
    return widthOf(statement_->typeOf(statement_->operands[index]));
  }
  [[nodiscard]] unsigned count(size_t index) const { return static_cast<unsigned>(statement_->operands[index].bits); }
  [[nodiscard]] uint64_t in(size_t index) const {
    const ir::Operand& operand = statement_->operands[index];
    return (operand.isRegister() ? registers_[operand.id] : operand.bits) & ir::lowMask(widthAt(index));
  }
  [[nodiscard]] uint64_t extended(size_t index) const {
    const bool isSigned = ir::isSigned(statement_->typeOf(statement_->operands[index]));
    return isSigned ? static_cast<uint64_t>(ir::signExtend(in(index), widthAt(index))) : in(index);
  }
  void out(size_t index, uint64_t value) {
    registers_[statement_->operands[index].id] = value & ir::lowMask(widthAt(index));
  }

  void move() {
    if (statement_->operands[0].braced) {
      out(1, in(2) >> wordBits_);
      return out(0, in(2));
    }
    out(0, statement_->operands[1].braced ? in(1) | (in(2) << wordBits_) : in(1));
  }

  void sum(uint64_t a, uint64_t b, bool subtracts) {
    const uint64_t carry = statement_->mnemonic->readsCarry ? flag_ : 0;
    const uint64_t result = subtracts ? a - b - carry : a + b + carry;
    if (statement_->mnemonic->writesCarry) flag_ = (result >> widthAt(0)) & 1;
    out(0, result);
  }

  [[nodiscard]] uint64_t product() const {
    const uint64_t whole = in(1) * in(2);
    return (statement_->has(ir::Modifier::Hi) ? whole >> widthAt(1) : whole) & ir::lowMask(widthAt(0));
  }

  void funnel() {
    const unsigned bits = statement_->has(ir::Modifier::Wrap) ? count(3) % wordBits_ : std::min(count(3), wordBits_);
    const uint64_t both = (in(2) << wordBits_) | in(1);
    out(0, statement_->has(ir::Modifier::Left) ? (both << bits) >> wordBits_ : both >> bits);
  }

  [[nodiscard]] bool compare() const {
    using enum ir::Comparison;
    const auto order = static_cast<int64_t>(extended(1)) <=> static_cast<int64_t>(extended(2));
    const ir::Comparison comparison = statement_->mnemonic->comparison;
    bool holds = comparison == Ne || comparison == Gt || comparison == Ge;
    if (std::is_lt(order)) holds = comparison == Ne || comparison == Lt || comparison == Le;
    if (std::is_eq(order)) holds = comparison == Eq || comparison == Le || comparison == Ge;
    if (statement_->has(ir::Modifier::And)) return holds && in(3) != 0;
    if (statement_->has(ir::Modifier::Or)) return holds || in(3) != 0;
    return statement_->has(ir::Modifier::Xor) ? holds != (in(3) != 0) : holds;
  }

  unsigned wordBits_;
  std::vector<uint64_t>& registers_;
  const ir::Statement* statement_ = nullptr;
  uint64_t flag_ = 0;
};

// The value of every column, given those of the inputs.
class Valuation {
 public:
  explicit Valuation(const carry::Algebra& algebra) : algebra_(algebra), sums_(algebra.columnCount()) {}

  void set(carry::ColumnId input, uint64_t value) { sums_[input] = static_cast<int64_t>(value); }

  // Returns whether all that the algebra claims about each column holds: its ranges, and the form of its carry.
  bool evaluate() {
    bool holds = true;
    for (carry::ColumnId id = 0; id < sums_.size(); ++id) {
      const carry::Column& column = algebra_.column(id);
      const carry::Application* application = algebra_.applicationOf(id);
      if (application == nullptr) {
        sums_[id] = of(*column.sum);
      } else if (application->operation != carry::Operation::Input) {
        sums_[id] = static_cast<int64_t>(of(*application));
      }
      const auto isIn = [](int64_t value, const carry::Range& range) {
        return range.min <= value && value <= range.max;
      };
      holds = holds && isIn(sums_[id], column.sumRange) && isIn(static_cast<int64_t>(digit(id)), column.digitRange) &&
              of(column.carry) == sums_[id] >> algebra_.wordBits();
    }
    return holds;
  }

  [[nodiscard]] uint64_t of(const carry::Content& content) const {
    if (content.words.empty()) return of(content.bit);
    return of(content.words[0]) | (content.words.size() > 1 ? of(content.words[1]) << algebra_.wordBits() : 0);
  }

 private:
  [[nodiscard]] uint64_t digit(carry::ColumnId id) const {
    return static_cast<uint64_t>(sums_[id]) & algebra_.allOnes();
  }
  [[nodiscard]] uint64_t of(carry::Word word) const {
    return digit(word.column()) ^ (word.isComplement() ? algebra_.allOnes() : 0);
  }
  [[nodiscard]] uint64_t of(carry::Bit bit) const { return digit(bit.column()) ^ (bit.isNegation() ? 1 : 0); }

  [[nodiscard]] int64_t of(const carry::Form& form) const {
    int64_t value = form.constant;
    for (const auto [atom, coefficient] : form.terms) {
      if (carry::isCarry(atom)) {
        value += coefficient * (sums_[carry::Algebra::sourceOfCarry(atom)] >> algebra_.wordBits());
      } else if (algebra_.application(atom).operation == carry::Operation::Product) {
        value += coefficient * static_cast<int64_t>(of(algebra_.application(atom)));
      } else {
        value += coefficient * sums_[algebra_.columnOfAtom(atom)];
      }
    }
    return value;
  }

  [[nodiscard]] uint64_t of(const carry::Application& application) const {
    using enum carry::Operation;
    const uint64_t a = of(carry::Word{application.a});
    const uint64_t b = of(carry::Word{application.b});
    const unsigned bits = algebra_.wordBits();
    switch (application.operation) {
      case Product: return a * b;
      case And: return a & b;
      case Or: return a | b;
      case Xor: return a ^ b;
      case Funnel: return (((b << bits) | a) >> application.c) & algebra_.allOnes();
      case SignedShift: return static_cast<uint64_t>(ir::signExtend(a, bits) >> application.c) & algebra_.allOnes();
      case Select: return of(carry::Bit{application.c}) != 0 ? a : b;
      case Equal: return a == b ? 1 : 0;
      case BitOr: return of(carry::Bit{application.a}) | of(carry::Bit{application.b});
      default: return of(carry::Bit{application.a}) ^ of(carry::Bit{application.b});
    }
  }

  const carry::Algebra& algebra_;
  std::vector<int64_t> sums_;
};

}  // namespace ptxopt::tests
