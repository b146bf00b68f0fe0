// What an operand holds, seen through copies. Rules match on terms, so that none depends on register names.
#pragma once

#include <array>
#include <optional>

#include "ir/values.h"

namespace ptxopt::ir {

// Whether the statement is `mov d, s` with no braces.
bool isPlainMove(const Statement& statement);

class Term {
 public:
  // The operand at an index of a reachable instruction. For one that is written, the value that it gets.
  Term(const Function& function, const Values& values, Position position, size_t operand);
  // A value that is not undefined, wherever it is read.
  Term(const Function& function, const Values& values, ValueId value);

  [[nodiscard]] const Function& function() const { return *function_; }
  [[nodiscard]] const Values& values() const { return *values_; }

  // kNone for an immediate or a symbol.
  [[nodiscard]] ValueId value() const { return value_; }
  [[nodiscard]] std::optional<uint64_t> constant() const;
  // Of the register or immediate, which ld, st and cvt may use only a part of.
  [[nodiscard]] unsigned width() const;
  [[nodiscard]] bool hasOneUse() const { return hasOneUse_; }
  bool operator==(const Term& other) const;
  // Whether this is a constant, or is computed on every path to the value of a term that depends on it.
  [[nodiscard]] bool dominates(const Term& result) const;

  // The instruction that alone decides the value and touches neither the flag nor a special register, or null.
  [[nodiscard]] const Statement* definition() const { return definition_; }
  [[nodiscard]] Opcode opcode() const { return definition_ == nullptr ? Opcode::Unknown : definition_->opcode(); }
  [[nodiscard]] bool is(Opcode wanted) const { return opcode() == wanted; }
  [[nodiscard]] bool is(Opcode wanted, Type type) const { return is(wanted) && definition_->type() == type; }
  // An integer instruction that does not saturate.
  [[nodiscard]] bool isInteger(Opcode wanted) const;

  [[nodiscard]] Position position() const { return (*values_)[value_].position; }
  // These need a definition.
  [[nodiscard]] const Mnemonic& mnemonic() const { return *definition_->mnemonic; }
  // Which of the definition's results this is.
  [[nodiscard]] size_t resultIndex() const { return (*values_)[value_].operand; }
  // The definition's sources, counted from 0.
  [[nodiscard]] size_t sourceCount() const { return definition_->operands.size() - definition_->slot(0).size(); }
  [[nodiscard]] Term operator[](size_t source) const;
  // The first two sources, in both orders.
  [[nodiscard]] std::array<std::pair<Term, Term>, 2> eitherOrder() const;
  // If one of the first two sources is that constant, the other.
  [[nodiscard]] std::optional<Term> sourceBeside(uint64_t constant) const;

  // The last operand on the way through the copies. A term that was made of a value may have none.
  [[nodiscard]] bool hasReader() const { return reader_ != kNone; }
  [[nodiscard]] Position reader() const { return reader_; }
  [[nodiscard]] size_t operandIndex() const { return operand_; }
  [[nodiscard]] Operand operand() const {
    return hasReader() ? function_->body[reader_].operands[operand_] : Operand::reg((*values_)[value_].reg);
  }

 private:
  void skipCopies();

  const Function* function_;
  const Values* values_;
  const Statement* definition_ = nullptr;
  ValueId value_;
  Position reader_ = kNone;
  uint16_t operand_ = 0;
  bool hasOneUse_ = true;
};

}  // namespace ptxopt::ir
