#include "driver/equivalence/symbolic_run.h"

#include <algorithm>

#include "ir/uninterpreted.h"
#include "passes/carry/extract.h"
#include "passes/carry/instructions.h"

namespace ptxopt::equivalence {
namespace {

using ir::kNone;
using ir::Opcode;
using ir::Operand;
using ir::Position;
using ir::Statement;
using ir::ValueId;
using passes::carry::subtracts;

size_t partsOf(unsigned width) { return width > 32 ? 2 : 1; }
Content partOf(const Content& whole, size_t part) {
  return whole.words.empty() ? whole : Content{.words = {whole.words[part]}};
}

ir::Known partOf(const ir::Known& whole, size_t part) {
  if (part == 1) {
    return {.zeros = (whole.zeros >> 32) | ~ir::lowMask(32), .ones = whole.ones >> 32, .max = whole.max >> 32};
  }
  return {.zeros = whole.zeros | ~ir::lowMask(32), .ones = whole.ones & ir::lowMask(32), .max = whole.max};
}

// A move or a selection of floats is one of their bits.
bool movesFloat(const Statement& statement) {
  return (statement.is(Opcode::Mov) || statement.is(Opcode::Selp)) && ir::isFloat(statement.type()) &&
         std::ranges::none_of(statement.operands, [](const Operand& operand) { return operand.braced; });
}

// With its literals and offsets, but not the values of what it names.
Key keyOf(const ir::Uninterpreted& instruction) {
  Key key = Key() + instruction.shape;
  for (const auto& argument : instruction.arguments) {
    key << static_cast<uint64_t>(argument.operand.kind) << argument.operand.bits;
  }
  return key;
}

}  // namespace

SymbolicRun::SymbolicRun(Subject& subject, Terms& terms, Strategy strategy)
    : blocks(subject.analyses.flow().blocks().size()),
      subject_(subject),
      function_(subject.function),
      flow_(subject.analyses.flow()),
      values_(subject.analyses.values()),
      terms_(terms),
      strategy_(strategy) {
  std::vector<std::vector<ValueId>> phis(blocks.size());
  for (ValueId id = 0; id < values_.size(); ++id) {
    const ir::Value& value = values_[id];
    if (value.reg != kNone && values_.isPinned(value.reg)) throw Unprovable("a register may change at any time");
    code_.addRegister(value.reg == kNone ? 1 : widthOf(value.reg));
    if (value.kind == ir::Value::Kind::Phi && value.useCount > 0) phis[value.block].push_back(id);
  }
  for (const ir::BlockId block : flow_.preorder()) {
    for (Position position = flow_[block].begin; position < flow_[block].end; ++position) {
      if (isLifted(function_.body[position])) translate(position);
    }
  }
  contents_.resize(code_.widths.size());
  terms_.lifter.prepare(code_, contents_, strategy.reading);

  for (const ir::BlockId block : flow_.preorder()) {
    for (const ValueId phi : phis[block]) mergePhi(phi);
    execute(block);
  }
  for (Carried& entry : carried) entry.next = incomingKey(entry.part.first, entry.part.second, true);
}

bool SymbolicRun::isLifted(const Statement& statement) const {
  const auto isPlain = [&](const Operand& operand) {
    if (!operand.isRegister()) return !operand.isSymbol();
    const unsigned width = widthOf(operand.id);
    return width != 8 && width <= 64 && (!operand.written || width == ir::bitWidth(statement.typeOf(operand)));
  };
  return (movesFloat(statement) || passes::carry::isLiftable(statement)) &&
         std::ranges::all_of(statement.operands, isPlain);
}

Operand SymbolicRun::codeRegister(ValueId value, ir::RegisterId reg, ir::BlockId reader) {
  if (value != ir::Values::kUndefined && values_[value].block == reader) return Operand::reg(value);
  const auto [entry, isNew] = imports_.try_emplace({reader, value, reg});
  if (isNew) entry->second = code_.addRegister(widthOf(reg)).id;
  return Operand::reg(entry->second);
}

void SymbolicRun::translate(Position position) {
  const Statement& original = function_.body[position];
  const ir::BlockId block = flow_.blockOf(position);
  Statement copy = original;
  copy.guard = kNone;
  if (movesFloat(original)) {
    copy.mnemonic =
        &mnemonics_[(original.is(Opcode::Mov) ? "mov.b" : "selp.b") + std::to_string(ir::bitWidth(original.type()))];
  }
  std::vector<Statement> selections;
  for (size_t index = 0; index < copy.operands.size(); ++index) {
    Operand& operand = copy.operands[index];
    if (!operand.isRegister()) continue;
    const ir::RegisterId reg = operand.id;
    const ValueId value = values_.operand(position, index);
    operand.id = codeRegister(value, reg, block).id;
    if (!operand.written || !original.isGuarded()) continue;
    operand.id = code_.addRegister(widthOf(reg)).id;
    const passes::carry::Selection selection{.result = Operand::reg(value),
                                             .computed = Operand::reg(operand.id),
                                             .previous = codeRegister(values_[value].previous, reg, block),
                                             .guard = codeRegister(values_.guard(position), original.guard, block),
                                             .isNegated = original.guardNegated};
    selections.push_back(selection.statement(code_, mnemonics_));
  }
  code_.statements.push_back(std::move(copy));
  code_.statements.insert(code_.statements.end(), selections.begin(), selections.end());
}

Content SymbolicRun::valueOf(ValueId value, ir::RegisterId reg) {
  if (value == ir::Values::kUndefined) {
    // Each unwritten register holds something of its own. Scopes may share a name, and so have to be told apart.
    const ir::Register& unwritten = function_.registers[reg];
    const ir::ScopeId scope = unwritten.declaration == kNone ? 0 : function_.declarations[unwritten.declaration].scope;
    return terms_.apply(Key() + "unwritten" + unwritten.name + scope, widthOf(reg));
  }
  const bool forgets = strategy_.forgetsOtherBlocks && values_[value].block != block_;
  return forgets ? terms_.abstracted(contents_[value]) : contents_[value];
}

// Without an address's offset.
Content SymbolicRun::read(Position position, size_t index) {
  const Statement& statement = function_.body[position];
  const Operand& operand = statement.operands[index];
  if (operand.isRegister()) {
    Content content = valueOf(values_.operand(position, index), operand.id);
    if (operand.negated) content.bit = !content.bit;
    return content;
  }
  if (operand.isSymbol()) {
    const ir::Symbol& symbol = function_.symbols[operand.id];
    Key key = Key() + "name" + describe(symbol, subject_.module, subject_.layout).bytes;
    if (symbol.kind == ir::Symbol::Kind::Changing) {
      addEffect(key + guardOf(position));
      key << memory_;
    }
    return terms_.apply(key + (operand.address || statement.opaque ? 0 : operand.bits), 64);
  }
  return operand.address ? terms_.constant(0, 64)
                         : terms_.constant(operand.bits, ir::bitWidth(statement.typeOf(operand)));
}

Content SymbolicRun::guardOf(Position position) {
  const Statement& statement = function_.body[position];
  if (!statement.isGuarded()) return terms_.constant(1, 1);
  const passes::carry::Bit bit = valueOf(values_.guard(position), statement.guard).bit;
  return {.bit = statement.guardNegated ? !bit : bit};
}

void SymbolicRun::write(Position position, size_t index, const Content& content) {
  const ValueId value = values_.operand(position, index);
  const ir::Value& written = values_[value];
  contents_[value] = content;
  if (!function_.body[position].isGuarded()) return;
  const Key choice = Key() + "guarded" + guardOf(position) + content + valueOf(written.previous, written.reg);
  contents_[value] = terms_.apply(choice, widthOf(written.reg));
}

// What comes in by the back edges, or by the others.
Key SymbolicRun::incomingKey(ValueId phi, size_t part, bool backEdges) {
  const ir::Block& block = flow_[values_[phi].block];
  Key key;
  for (size_t edge = 0; edge < block.predecessors.size(); ++edge) {
    if ((flow_[block.predecessors[edge]].enter >= block.enter) != backEdges) continue;
    const ValueId value = values_.incoming(phi)[edge];
    key << partOf(value == ir::Values::kUndefined ? valueOf(value, values_[phi].reg) : contents_[value], part);
  }
  return key;
}

void SymbolicRun::mergePhi(ValueId phi) {
  const ir::Value& value = values_[phi];
  if (value.reg == ir::kCarryFlag) throw Unprovable("a carry crosses blocks");
  const unsigned width = widthOf(value.reg);
  if (width > 64) throw Unprovable("a register is wider than 64 bits");
  for (size_t part = 0; part < partsOf(width); ++part) {
    const Key key = Key() + "phi" + value.block + subject_.classes[{phi, part}] + incomingKey(phi, part, false).bytes +
                    (width == 1 ? 1 : 0);
    const Content merged = terms_.apply(key, width == 1 ? 1 : 32, partOf(subject_.analyses.knownBits()[phi], part));
    contents_[phi].bit = merged.bit;
    contents_[phi].words.insert(contents_[phi].words.end(), merged.words.begin(), merged.words.end());
    carried.push_back({.part = {phi, part}, .assumed = key});
  }
}

void SymbolicRun::execute(ir::BlockId block) {
  block_ = block;
  memory_ = terms_.numberOf(Key() + "entry" + block);
  opaqueSoFar_ = 0;
  flagWriter_ = kNone;
  for (auto import = imports_.lower_bound({block, 0, 0}); import != imports_.end(); ++import) {
    const auto& [reader, value, reg] = import->first;
    if (reader != block) break;
    contents_[import->second] = valueOf(value, reg);
  }
  Key ending;
  for (Position position = flow_[block].begin; position < flow_[block].end; ++position) {
    const Statement& statement = function_.body[position];
    if (statement.kind == Statement::Kind::Directive) addEffect(Key() + statement.source.in(subject_.module.source));
    if (!statement.isInstruction()) continue;
    if (isLifted(statement)) {
      lift(position);
    } else if (statement.effect() == ir::Effect::Branch) {
      ending << static_cast<uint64_t>(statement.opcode()) << guardOf(position) << statement.mnemonic->modifiers;
    } else if (statement.is(Opcode::Ld) || statement.is(Opcode::Ldu) || statement.is(Opcode::St)) {
      access(position);
    } else {
      applyUninterpreted(position);
    }
    if (terms_.algebra.isOvergrown()) throw Unprovable("a sum is too large");
  }
  blocks[block].outcome = ending + memory_;
}

// The lifter holds one carry, in the polarity of the instruction that wrote it.
void SymbolicRun::lift(Position position) {
  const Statement& statement = function_.body[position];
  const ir::Mnemonic& mnemonic = *statement.mnemonic;
  if (mnemonic.readsCarry && (flagWriter_ == kNone || subtracts(function_.body[flagWriter_]) != subtracts(statement))) {
    throw Unprovable("a carry comes from another block or another kind of chain");
  }
  if (mnemonic.writesCarry) flagWriter_ = statement.isGuarded() ? kNone : position;
  const auto isResult = [](const Operand& operand) { return operand.written && operand.isRegister(); };
  const auto selections = statement.isGuarded() ? std::ranges::count_if(statement.operands, isResult) : 0;
  for (ptrdiff_t count = 0; count <= selections; ++count) terms_.lifter.lift(code_.statements[nextStatement_++]);
}

void SymbolicRun::applyUninterpreted(Position position) {
  const Statement& statement = function_.body[position];
  if (statement.mnemonic->readsCarry) throw Unprovable("a carry goes into an instruction that is not understood");
  if (statement.mnemonic->writesCarry || statement.mnemonic->opcode == Opcode::Call) flagWriter_ = kNone;
  Key key = statement.opaque ? keyOf({subject_.module, function_, statement}) : Key() + statement.mnemonic->text;
  for (size_t index = 0; index < statement.operands.size(); ++index) {
    const Operand& operand = statement.operands[index];
    key << operand.slot << (operand.isRegister() ? widthOf(operand.id) : 0);
    if (!operand.written) key << read(position, index);
    // An opaque instruction may also read what it writes, or leave it alone.
    if (operand.written && statement.opaque) {
      key << valueOf(values_[values_.operand(position, index)].previous, operand.id);
    }
  }
  if (statement.opaque) {
    addEffect(key + guardOf(position));
    key << memory_;
    ++opaqueSoFar_;
  }
  for (size_t index = 0; index < statement.operands.size(); ++index) {
    const Operand& operand = statement.operands[index];
    if (!operand.written || !operand.isRegister()) continue;
    const ir::Known known =
        statement.isGuarded() ? ir::Known() : subject_.analyses.knownBits()[values_.operand(position, index)];
    write(position, index, terms_.apply(key + index, widthOf(operand.id), known));
  }
}

// Memory is read and written in words where the elements allow, so that a vector equals its scalars in order.
void SymbolicRun::access(Position position) {
  const Statement& statement = function_.body[position];
  const ir::Mnemonic& mnemonic = *statement.mnemonic;
  const bool isStore = statement.is(Opcode::St);
  const size_t addressIndex = isStore ? 0 : statement.operands.size() - 1;
  const Operand& base = statement.operands[addressIndex];
  const Content address = terms_.plus(read(position, addressIndex), base.bits);
  const unsigned width = ir::bitWidth(mnemonic.type);
  if (width > 64) throw Unprovable("a register is wider than 64 bits");
  const Key condition = Key() + ir::nameOf(mnemonic.space) + guardOf(position);
  BlockSummary& summary = blocks[block_];
  summary.accesses.push_back({.condition = condition,
                              .address = address,
                              .size = uint64_t{width} / 8 * mnemonic.vectorLength,
                              .opaqueBefore = opaqueSoFar_});
  if (mnemonic.effect == ir::Effect::Ordered) addEffect(condition + mnemonic.text + address);

  const Key kind = condition + static_cast<uint64_t>(mnemonic.opcode) + mnemonic.modifiers + std::min(width, 32U);
  const bool isConstant = function_.isKernel && base.isSymbol() &&
                          std::ranges::count(function_.parameters, function_.symbols[base.id].variable) != 0;
  for (size_t element = 0; element < mnemonic.vectorLength; ++element) {
    const size_t index = element + (isStore ? 1 : 0);
    Content loaded;
    for (size_t part = 0; part < partsOf(width); ++part) {
      const Key place = kind + terms_.plus(address, (element * width / 8) + (4 * part));
      if (isStore) {
        addEffect(place + partOf(read(position, index), part));
        continue;
      }
      const Key load = place + (isConstant ? "parameter" : std::to_string(memory_));
      summary.reads.insert(load);
      loaded.words.push_back(terms_.apply(load, std::min(width, 32U)).words[0]);
    }
    if (isStore || !statement.operands[index].isRegister()) continue;
    const unsigned registerWidth = widthOf(statement.operands[index].id);
    const bool extendsSign = ir::isSigned(mnemonic.type) && registerWidth > width;
    if (extendsSign) loaded = terms_.apply(Key() + "extended" + width + loaded, registerWidth);
    loaded.words.resize(partsOf(registerWidth));
    write(position, index, loaded);
  }
}

}  // namespace ptxopt::equivalence
