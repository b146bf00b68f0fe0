#include "grammar/statement_builder.h"

#include <algorithm>

#include "ir/verifier.h"

namespace ptxopt::grammar {

using ir::Opcode;
using ir::Operand;
using ir::Statement;

void StatementBuilder::openScope(const Lexeme& brace) {
  begin(brace);
  end(Statement::Kind::OpenScope, brace);
  scopes_.open();
}

void StatementBuilder::closeScope(const Lexeme& brace) {
  begin(brace);
  end(Statement::Kind::CloseScope, brace);
  scopes_.close();
}

void StatementBuilder::begin(const Lexeme& first) {
  static const Statement kBlank;  // Copying it is faster than clearing all of a statement's bytes.
  Statement& statement = scopes_.function().body.emplace_back(kBlank);
  statement.scope = scopes_.current();
  statement.source.begin = first.offset;
  slot_ = 0;
  spacedSpelling_.clear();
  offsets_.clear();
  literals_.clear();
}

void StatementBuilder::guard(const Lexeme& name) {
  const Operand guard = scopes_.resolve(name.text);
  if (!guard.isRegister() || scopes_.function().typeOf(guard.id) != ir::Type::Pred) {
    throw SyntaxError(name.offset, "the guard '" + std::string(name.text) + "' is not a declared predicate register");
  }
  current().guard = guard.id;
  guardOffset_ = name.offset;
}

void StatementBuilder::label(const Lexeme& colon) {
  current().operands.push_back(Operand::symbol(scopes_.defineLabel(head_)));
  end(Statement::Kind::Label, colon);
}

void StatementBuilder::directive(const Lexeme& name) {
  if (name.text != ".callprototype" && name.text != ".calltargets") scopes_.function().understood = false;
}

void StatementBuilder::end(Statement::Kind kind, const Lexeme& last) {
  current().kind = kind;
  current().source.end = last.end();
}

void StatementBuilder::modifier(const Lexeme& token) {
  if (spacedSpelling_.empty()) spacedSpelling_ = head_.text;
  spacedSpelling_ += token.text;
}

void StatementBuilder::endModifiers() {
  if (!spacedSpelling_.empty()) {
    current().mnemonic = &module_.mnemonics[spacedSpelling_];
    return;
  }
  const ir::Mnemonic*& cached = mnemonics_[head_.text];
  if (cached == nullptr) cached = &module_.mnemonics[head_.text];
  current().mnemonic = cached;
}

void StatementBuilder::nextSlot() {
  if (slot_ < UINT8_MAX) ++slot_;
}

void StatementBuilder::openGroup(Group group) {
  if (!groups_.empty()) giveUp();
  groups_.push_back(group);
}

void StatementBuilder::closeGroup() { groups_.pop_back(); }

void StatementBuilder::operand(const Expression& expression) {
  if (!expression.understood) giveUp();
  for (const Lexeme& name : expression.names) addName(name, expression);
  if (!expression.names.empty()) return;
  literals_.push_back({.operand = current().operands.size(), .kind = expression.literal});
  add(Operand::Kind::Immediate, 0, 0).bits = expression.bits;
}

void StatementBuilder::addName(const Lexeme& name, const Expression& expression) {
  ir::Function& function = scopes_.function();
  if (name.text == "_") {
    add(Operand::Kind::Sink, 0, name.offset);
    return;
  }
  if (mnemonic().opcode == Opcode::Bra && offsets_.empty()) {
    scopes_.referToLabel(name, static_cast<ir::Position>(function.body.size() - 1));
    add(Operand::Kind::Symbol, 0, name.offset);
    return;
  }
  const Operand named = scopes_.resolve(name.text);
  Operand& operand = add(named.kind, named.id, name.offset);
  operand.bits = expression.bits;
  operand.negated = expression.inverted;
  // `v.x` and `r.b0` name a part of a register.
  if (operand.isRegister() && function.registers[operand.id].pinned && name.text.find('.') != std::string_view::npos) {
    giveUp();
  }
}

Operand& StatementBuilder::add(Operand::Kind kind, uint32_t id, uint32_t offset) {
  if (offsets_.size() == UINT16_MAX) throw SyntaxError(head_.offset, "an instruction has more than 65535 operands");
  const std::string& slots = mnemonic().slots;
  offsets_.push_back(offset);
  // Filled in where it stays: copying an operand whose bytes were just stored stalls the processor.
  Operand& operand = current().operands.emplace_back();
  operand.kind = kind;
  operand.id = id;
  operand.slot = slot_;
  operand.address = !groups_.empty() && groups_.front() == Group::Address;
  operand.braced = !groups_.empty() && groups_.front() == Group::Vector;
  operand.written = slot_ < slots.size() && slots[slot_] <= 'Z';
  return operand;
}

void StatementBuilder::endInstruction(const Lexeme& semicolon) {
  end(Statement::Kind::Instruction, semicolon);
  Statement& statement = current();
  if (statement.opaque || !mnemonic().understood || !fitsMnemonic(statement) || !typeLiterals()) makeOpaque();
}

bool StatementBuilder::typeLiterals() {
  Statement& statement = current();
  return std::ranges::all_of(literals_, [&](const Literal& literal) {
    Operand& operand = statement.operands[literal.operand];
    if (operand.address) return literal.kind == Expression::Literal::Integer;
    // Inside braces, ptxas reads a decimal float as a double whatever the type.
    if (operand.braced && literal.kind == Expression::Literal::Decimal) return false;
    const auto bits = Expression{.bits = operand.bits, .literal = literal.kind}.bitsAs(statement.typeOf(operand));
    operand.bits = bits.value_or(0);
    return bits.has_value();
  });
}

bool StatementBuilder::fitsMnemonic(const Statement& statement) const {
  const ir::Mnemonic& mnemonic = *statement.mnemonic;
  const size_t slots = statement.operands.empty() ? 0 : slot_ + size_t{1};
  if (slots < mnemonic.requiredSlots || slots > mnemonic.slots.size()) return false;
  if (mnemonic.vectorLength > 1 &&
      statement.slot(mnemonic.opcode == Opcode::St ? 1 : 0).size() != mnemonic.vectorLength) {
    return false;
  }
  if (mnemonic.opcode == Opcode::Mov && statement.operands.front().braced && statement.operands.back().braced) {
    return false;
  }
  return std::ranges::all_of(statement.operands,
                             [&](const Operand& operand) { return fitsSlot(statement, operand); }) &&
         !ir::repeatsDestination(statement);
}

bool StatementBuilder::fitsSlot(const Statement& statement, const Operand& operand) const {
  const ir::Mnemonic& mnemonic = *statement.mnemonic;
  const char role = mnemonic.slots[operand.slot];
  const bool isShared = &operand != statement.operands.data() && (&operand - 1)->slot == operand.slot;
  if (operand.address != (role == 'a') || (operand.negated && role != 'p')) return false;
  if (operand.braced) {
    const bool isPack = mnemonic.opcode == Opcode::Mov && statement.typeOf(operand) != ir::Type::None;
    const bool isAccess = mnemonic.slots.find('a') != std::string::npos;
    if (!isPack && !(isAccess && statement.slot(operand.slot).size() == mnemonic.vectorLength)) return false;
  } else if (isShared && role != 'P') {
    return false;
  }

  const ir::Function& function = scopes_.function();
  switch (operand.kind) {
    case Operand::Kind::Sink: return operand.written;
    case Operand::Kind::Immediate: return !operand.written && role != 'l';
    case Operand::Kind::Symbol:
      // Other names are not yet known to be what they seem: a function, or a slip.
      return !operand.written && (role == 'l' || function.symbols[operand.id].kind != ir::Symbol::Kind::Other);
    case Operand::Kind::Register: {
      const ir::Type type = function.typeOf(operand.id);
      if (operand.address) return ir::isInteger(type);
      const bool sameWidth = ir::bitWidth(type) == ir::bitWidth(statement.typeOf(operand));
      return operand.bits == 0 && type != ir::Type::None && (sameWidth || statement.accepts(operand, type));
    }
  }
  return false;
}

void StatementBuilder::makeOpaque() {
  ir::Function& function = scopes_.function();
  Statement& statement = current();
  const ir::Mnemonic& decoded = mnemonic();
  statement.opaque = true;
  if (decoded.effect == ir::Effect::Branch) {
    function.understood = false;
    return;
  }

  ir::Operands names;
  if (statement.isGuarded()) {
    names.push_back({.kind = Operand::Kind::Register, .id = statement.guard, .bits = guardOffset_});
  }
  for (size_t index = 0; index < statement.operands.size(); ++index) {
    Operand operand = statement.operands[index];
    if (!operand.isRegister() && !operand.isSymbol()) continue;
    operand.written = operand.isRegister() && operand.slot == 0 && !operand.address;
    operand.bits = offsets_[index];
    if (operand.isRegister() && decoded.effect == ir::Effect::Async) function.registers[operand.id].pinned = true;
    names.push_back(operand);
  }
  statement.operands = std::move(names);
}

}  // namespace ptxopt::grammar
