#include "passes/rewriter.h"

#include <algorithm>
#include <stdexcept>

namespace ptxopt::passes {

using ir::Operand;
using ir::Position;
using ir::Statement;

std::string moveOf(unsigned width) {
  return width == 8 ? "cvt.u8.u8" : "mov." + std::string(ir::nameOf(ir::untypedOfWidth(width)));
}

Statement Rewriter::makeBranch(Operand condition, Operand label, bool isNegated) const {
  Statement branch = make("bra", {label});
  branch.guard = condition.id;
  branch.guardNegated = isNegated;
  return branch;
}

Statement Rewriter::make(const ir::Mnemonic& mnemonic, Operand result, std::initializer_list<ir::Slot> sources) {
  boost::container::small_vector<ir::Slot, 5> slots{result};
  slots.insert(slots.end(), sources);
  return Statement::instruction(mnemonic, {slots.data(), slots.size()});
}

Operand Rewriter::compute(Position position, std::string_view mnemonic, std::initializer_list<ir::Slot> sources) {
  const ir::Mnemonic& decoded = module_.mnemonics[mnemonic];
  const Operand result = temporary(ir::bitWidth(decoded.slotType(0)));
  insertBefore(position, make(decoded, result, sources));
  return result;
}

std::array<Operand, 2> Rewriter::split(Position position, Operand whole, unsigned width) {
  const std::array halves{temporary(width / 2), temporary(width / 2)};
  insertBefore(position, make(width == 64 ? "mov.b64" : "mov.b32", {ir::Slot::vector(halves), whole}));
  return halves;
}

void Rewriter::recompute(Position position, std::string_view mnemonic, std::initializer_list<ir::Slot> sources) {
  const Statement& old = function_.body[position];
  Operand result = old.operands[0];
  Statement statement = make(module_.mnemonics[mnemonic], result, sources);
  const ir::Type type = function_.typeOf(result.id);
  if (!statement.accepts(statement.operands[0], type)) {
    statement = make(moveOf(ir::bitWidth(type)), {result, compute(position, mnemonic, sources)});
  }
  statement.guard = old.guard;
  statement.guardNegated = old.guardNegated;
  replace(position, std::move(statement));
}

Operand Rewriter::use(ir::ValueId value, Position position) {
  const ir::Values& values = analyses_.values();
  const ir::Value& source = values[value];
  if (source.kind == ir::Value::Kind::Undefined) throw std::logic_error("a rewrite uses an undefined value");
  const ir::Type type = function_.typeOf(source.reg);
  const ir::Type untyped = ir::untypedOfWidth(ir::bitWidth(type));
  // There is no mov for 8-bit registers.
  const bool fitsAnywhere = type == untyped || ir::bitWidth(type) == 8;
  if (fitsAnywhere && values.isAvailable(value, position)) return Operand::reg(source.reg);
  return snapshot(value);
}

Operand Rewriter::snapshot(ir::ValueId value) {
  const ir::Value& source = analyses_.values()[value];
  const ir::Type type = function_.typeOf(source.reg);
  const auto [copy, isNew] = copies_.try_emplace(value);
  if (isNew) {
    copy->second = temporary(ir::bitWidth(type));
    const std::string mov = moveOf(ir::bitWidth(type));
    // A phi's position is that of its block's label, and a pinned value's that of its reader.
    const bool isBefore = source.kind == ir::Value::Kind::Pinned;
    insert(source.position + (isBefore ? 0 : 1), Place::Copy, make(mov, {copy->second, Operand::reg(source.reg)}));
  }
  return copy->second;
}

Operand Rewriter::use(Position reader, size_t operand, Position position) {
  const Operand& source = function_.body[reader].operands[operand];
  const ir::ValueId value = analyses_.values().operand(reader, operand);
  // Whatever an unwritten register holds is as good anywhere else.
  Operand result = source.isRegister() && value != ir::Values::kUndefined ? use(value, position) : source;
  result.address = source.address;
  result.negated = source.negated;
  result.bits = source.bits;
  return result;
}

void Rewriter::insertBefore(Position position, Statement statement) {
  insert(position, Place::Before, std::move(statement));
}

void Rewriter::insertAfter(Position position, Statement statement) {
  insert(position + 1, Place::AfterPrevious, std::move(statement));
}

void Rewriter::insert(Position position, Place place, Statement statement) {
  const std::vector<Statement>& body = function_.body;
  const auto kindAt = [&](Position at) { return at < body.size() ? body[at].kind : Statement::Kind::Instruction; };
  if (statement.isInstruction() && position > 0) {
    // `.pragma "nounroll"` has to come before the first instruction of its loop.
    Position before = position - 1;
    while (before > 0 && kindAt(before) == Statement::Kind::Location) --before;
    Position next = position;
    while (kindAt(next) == Statement::Kind::Location) ++next;
    if (kindAt(before) == Statement::Kind::Label && kindAt(next) == Statement::Kind::Pragma) position = next + 1;
  }
  statement.source = {};
  statement.edited = true;
  // A closing brace is still inside its scope, and an opening one is outside.
  statement.scope = position < body.size() ? body[position].scope : 0;
  record(position, place, std::move(statement));
}

void Rewriter::record(Position position, Place place, Statement statement) {
  edits_.push_back({.position = position, .place = place, .statement = static_cast<uint32_t>(statements_.size())});
  statements_.push_back(std::move(statement));
}

void Rewriter::replace(Position position, Statement statement) {
  markEdited(position);
  statement.source = function_.body[position].source;
  statement.scope = function_.body[position].scope;
  statement.edited = true;
  record(position, Place::Instead, std::move(statement));
}

void Rewriter::erase(Position position) {
  markEdited(position);
  edits_.push_back({.position = position, .place = Place::Erased});
}

void Rewriter::markEdited(Position position) {
  if (isEdited(position)) throw std::logic_error("a statement is rewritten twice");
  edited_.resize(function_.body.size());
  edited_[position] = true;
}

bool Rewriter::commit() {
  function_.changed |= changed_ || !edits_.empty();
  if (edits_.empty()) return changed_;

  std::ranges::sort(edits_);
  std::vector<Statement>& old = function_.body;
  const auto insertions =
      static_cast<size_t>(std::ranges::count_if(edits_, [](const Edit& edit) { return edit.place < Place::Instead; }));
  // Without insertions, no statement moves back, so the body is rewritten where it is.
  std::vector<Statement> grown(insertions == 0 ? 0 : old.size() + insertions);
  std::vector<Statement>& body = insertions == 0 ? old : grown;
  const auto erasedBefore = std::ssize(function_.erased);
  Position next = 0;
  size_t size = 0;
  const auto keepUpTo = [&](size_t end) {
    for (; next < end; ++next, ++size) {
      if (&body[size] != &old[next]) body[size] = std::move(old[next]);
    }
  };
  for (const Edit& edit : edits_) {
    keepUpTo(edit.position);
    if (edit.place != Place::Erased) {
      body[size++] = std::move(statements_[edit.statement]);
    } else if (!old[next].source.empty()) {
      function_.erased.push_back(old[next].source);
    }
    if (edit.place >= Place::Instead) ++next;
  }
  keepUpTo(old.size());
  body.resize(size);
  old.swap(body);
  std::ranges::inplace_merge(function_.erased, function_.erased.begin() + erasedBefore, {}, &ir::Span::begin);
  return true;
}

}  // namespace ptxopt::passes
