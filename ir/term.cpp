#include "ir/term.h"

#include <algorithm>

namespace ptxopt::ir {
namespace {

// Copy propagation shortens longer chains. The limit keeps a pass linear when it runs without that.
constexpr int kLongestCopyChain = 8;

// Few instructions can name a variable or a special register, and the flag and %clock depend on the place.
bool canBeMatched(const Function& function, const Statement& statement) {
  if (statement.mnemonic->writesCarry || statement.mnemonic->readsCarry) return false;
  return std::ranges::all_of(statement.operands, [&](const Operand& operand) {
    if (!operand.isSymbol() || operand.address) return true;
    const bool takesAddress = isPlainMove(statement) || statement.is(Opcode::Cvta);
    return takesAddress && function.symbols[operand.id].kind == Symbol::Kind::Variable;
  });
}

}  // namespace

bool isPlainMove(const Statement& statement) { return statement.is(Opcode::Mov) && statement.operands.size() == 2; }

Term::Term(const Function& function, const Values& values, Position position, size_t operand)
    : function_(&function),
      values_(&values),
      value_(values.operand(position, operand)),
      reader_(position),
      operand_(static_cast<uint16_t>(operand)) {
  skipCopies();
}

Term::Term(const Function& function, const Values& values, ValueId value)
    : function_(&function), values_(&values), value_(value) {
  skipCopies();
}

void Term::skipCopies() {
  const Values& values = *values_;
  for (int copies = 0; value_ != kNone; ++copies) {
    hasOneUse_ = hasOneUse_ && values[value_].useCount == 1;
    // `!p` is not what its definition computes.
    const Statement* definition = operand().negated ? nullptr : values.definition(value_);
    if (definition == nullptr || !canBeMatched(*function_, *definition)) return;
    if (!isPlainMove(*definition) || copies == kLongestCopyChain || definition->operands[1].isSymbol() ||
        (definition->operands[1].isRegister() && values.isPinned(definition->operands[1].id))) {
      definition_ = definition;
      return;
    }
    reader_ = values[value_].position;
    operand_ = 1;
    value_ = values.operand(reader_, 1);
  }
}

std::optional<uint64_t> Term::constant() const {
  return value_ == kNone && operand().isImmediate() ? std::optional(operand().bits) : std::nullopt;
}

unsigned Term::width() const {
  return bitWidth(operand().isRegister() ? function_->typeOf(operand().id)
                                         : function_->body[reader_].typeOf(operand()));
}

bool Term::operator==(const Term& other) const {
  if (value_ == kNone) return constant() && constant() == other.constant();
  return value_ == other.value_ && value_ != Values::kUndefined && operand().negated == other.operand().negated;
}

bool Term::dominates(const Term& result) const {
  if (value_ == kNone || value_ == Values::kUndefined) return constant().has_value();
  return values_->flow().dominates((*values_)[value_].block, (*values_)[result.value_].block);
}

bool Term::isInteger(Opcode wanted) const {
  return is(wanted) && ir::isInteger(definition_->type()) && !definition_->has(Modifier::Sat);
}

Term Term::operator[](size_t source) const {
  size_t first = 1;
  while (definition_->operands[first].written) ++first;
  return {*function_, *values_, position(), first + source};
}

std::array<std::pair<Term, Term>, 2> Term::eitherOrder() const {
  const Term first = (*this)[0];
  const Term second = (*this)[1];
  return {{{first, second}, {second, first}}};
}

std::optional<Term> Term::sourceBeside(uint64_t constant) const {
  for (const auto& [source, other] : eitherOrder()) {
    if (other.constant() == constant) return source;
  }
  return std::nullopt;
}

}  // namespace ptxopt::ir
