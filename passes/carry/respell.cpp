#include "passes/carry/respell.h"

#include <algorithm>

#include "ir/cost.h"
#include "passes/carry/instructions.h"

namespace ptxopt::passes::carry {
namespace {

using ir::kNone;
using ir::Modifier;
using ir::Opcode;
using ir::Operand;
using ir::Slot;
using ir::Statement;

// Returns, for each register, whether it is read.
std::vector<bool> removeUnused(Lowered& lowered) {
  std::vector<ir::Statement>& statements = lowered.code.statements;
  std::vector<bool> isRead(lowered.code.widths.size());
  for (const ir::RegisterId output : lowered.outputs) isRead[output] = true;
  bool flagIsRead = false;
  size_t first = statements.size();
  for (size_t index = statements.size(); index-- > 0;) {
    const ir::Statement& statement = statements[index];
    const bool writesFlag = statement.mnemonic->writesCarry;
    if (!(writesFlag && flagIsRead) &&
        std::ranges::none_of(statement.slot(0), [&](const Operand& at) { return isRead[at.id]; })) {
      continue;
    }
    flagIsRead = statement.mnemonic->readsCarry || (flagIsRead && !writesFlag);
    for (const Operand& operand : statement.operands) {
      if (operand.isRegister() && !operand.written) isRead[operand.id] = true;
    }
    if (--first == index) continue;
    statements[first] = std::move(statements[index]);
    lowered.positions[first] = lowered.positions[index];
  }
  statements.erase(statements.begin(), statements.begin() + static_cast<ptrdiff_t>(first));
  lowered.positions.erase(lowered.positions.begin(), lowered.positions.begin() + static_cast<ptrdiff_t>(first));
  return isRead;
}

// Copies code statement by statement, with other statements in the place of some.
class Copy {
 public:
  Copy(const Lowered& original, ir::MnemonicTable& mnemonics)
      : result{.code = {.widths = original.code.widths}, .outputs = original.outputs},
        emitter(result.code, mnemonics, {}) {}

  void keep(const Statement& statement) { result.code.statements.push_back(statement); }
  void placeAt(ir::Position position) { result.positions.resize(result.code.statements.size(), position); }

  Lowered result;
  Emitter emitter;
};

class Pairer {
 public:
  Pairer(const Lowered& lowered, ir::MnemonicTable& mnemonics)
      : lowered_(lowered), copy_(lowered, mnemonics), homes_(lowered.code.widths.size()) {}

  Lowered run() {
    const std::vector<Statement>& statements = lowered_.code.statements;
    for (size_t index = 0; index < statements.size(); ++index) {
      const bool hasNext = index + 1 < statements.size() && lowered_.positions[index] == lowered_.positions[index + 1];
      if (hasNext && join(statements[index], statements[index + 1])) {
        ++index;
      } else {
        keep(statements[index]);
      }
      copy_.placeAt(lowered_.positions[index]);
    }
    return std::move(copy_.result);
  }

 private:
  // A free word is in no pair, and can be given one without a move.
  struct Home {
    ir::RegisterId pair = kNone;
    bool isHigh = false;
    bool isFree = false;
  };

  void keep(const Statement& statement) {
    copy_.keep(statement);
    const ir::Operands& operands = statement.operands;
    if (operands[0].braced) return settle(operands[0], operands[1], operands[2]);
    homes_[operands[0].id].isFree = !statement.is(Opcode::Mad) && !statement.is(Opcode::Madc);
  }

  void settle(const Operand& low, const Operand& high, const Operand& pair) {
    homes_[low.id] = {.pair = pair.id};
    homes_[high.id] = {.pair = pair.id, .isHigh = true};
  }

  [[nodiscard]] bool formPair(const Operand& low, const Operand& high) const {
    if (!low.isRegister() || !high.isRegister()) return low.kind == high.kind;
    const Home& first = homes_[low.id];
    const Home& second = homes_[high.id];
    if (first.pair == kNone) return first.isFree && second.isFree && low.id != high.id;
    return first.pair == second.pair && !first.isHigh && second.isHigh;
  }

  Operand pairOf(const Operand& low, const Operand& high) {
    if (low.isImmediate()) return Operand::immediate(low.bits | (high.bits << 32));
    if (homes_[low.id].pair != kNone) return Operand::reg(homes_[low.id].pair);
    const Operand pair = copy_.emitter.addRegister(64);
    copy_.emitter.emit("mov.b64", {pair, Slot::vector({low, high})});
    settle(low, high, pair);
    return pair;
  }

  bool join(const Statement& low, const Statement& high) {
    const bool adds = (low.is(Opcode::Add) || low.is(Opcode::Addc)) && high.is(Opcode::Addc);
    const bool subtracts = (low.is(Opcode::Sub) || low.is(Opcode::Subc)) && high.is(Opcode::Subc);
    const bool selects = low.is(Opcode::Selp) && high.is(Opcode::Selp) && low.operands[3].id == high.operands[3].id;
    if (!(selects || ((adds || subtracts) && low.has(Modifier::Cc))) || ir::bitWidth(low.type()) != 32 ||
        ir::bitWidth(high.type()) != 32) {
      return false;
    }
    // The carry between the two must have no other reader.
    if (!selects && !high.has(Modifier::Cc) && readsCarryAfter(high)) return false;
    for (const size_t index : {1U, 2U}) {
      const Operand& source = high.operands[index];
      if (!formPair(low.operands[index], source) || (source.isRegister() && source.id == low.operands[0].id)) {
        return false;
      }
    }
    // Saving and restoring a carry is free only in 32 bits.
    if (!high.operands[1].isRegister()) return false;

    const Operand a = pairOf(low.operands[1], high.operands[1]);
    if (!formPair(low.operands[2], high.operands[2])) return false;
    const Operand b = pairOf(low.operands[2], high.operands[2]);
    const std::string opcode = low.mnemonic->text.substr(0, low.mnemonic->text.find('.'));
    const Operand pair =
        selects ? copy_.emitter.compute(64, "selp.b64", {a, b, low.operands[3]})
                : copy_.emitter.compute(64, opcode + (high.has(Modifier::Cc) ? ".cc.u64" : ".u64"), {a, b});
    copy_.emitter.emit("mov.b64", {Slot::vector({low.operands[0], high.operands[0]}), pair});
    settle(low.operands[0], high.operands[0], pair);
    return true;
  }

  [[nodiscard]] bool readsCarryAfter(const Statement& statement) const {
    const auto rest = std::span(lowered_.code.statements)
                          .subspan(static_cast<size_t>(&statement - lowered_.code.statements.data()) + 1);
    const auto next = std::ranges::find_if(rest, [](const Statement& at) { return touchesFlag(at); });
    return next != rest.end() && next->mnemonic->readsCarry;
  }

  const Lowered& lowered_;
  Copy copy_;
  std::vector<Home> homes_;
};

}  // namespace

// add.cc _, x, K  =>  setp.gt p, x, ~K, brought into the flag.
// If ptxas finds x to be a constant and the sum is unused, it can set the carry where there is none.
void tidy(Lowered& lowered, ir::MnemonicTable& mnemonics) {
  const std::vector<bool> isRead = removeUnused(lowered);
  std::vector<bool> isSavedFlag(isRead.size());
  const auto isAtRisk = [&](const Statement& statement) {
    const ir::Operands& operands = statement.operands;
    const bool isChained = statement.is(Opcode::Addc) || statement.is(Opcode::Subc);
    isSavedFlag[operands[0].id] =
        (isChained && operands[1].isImmediate()) || (statement.is(Opcode::Selp) && operands[1].isImmediate(1));
    return statement.is(Opcode::Add) && statement.has(Modifier::Cc) && !isRead[operands[0].id] &&
           operands[2].isImmediate() && !isSavedFlag[operands[1].id];
  };
  if (std::ranges::none_of(lowered.code.statements, isAtRisk)) return;

  Copy copy(lowered, mnemonics);
  for (size_t index = 0; index < lowered.positions.size(); ++index) {
    Statement& statement = lowered.code.statements[index];
    if (isAtRisk(statement)) {
      ir::Operands& operands = statement.operands;
      const Operand carries =
          copy.emitter.compute(1, "setp.gt.u32", {operands[1], Operand::immediate(~operands[2].bits)});
      operands[1].id = copy.emitter.wordOf(copy.emitter.flagOfPredicate(carries)).operand.id;
      operands[2].bits = kWordMax;
    }
    copy.keep(statement);
    copy.placeAt(lowered.positions[index]);
  }
  lowered = std::move(copy.result);
}

bool addsInPairs(unsigned arch) {
  return ir::costOf(ir::Primitive::AddCarry64, arch).instructions <
         2 * ir::costOf(ir::Primitive::AddCarry32, arch).instructions;
}

Lowered inPairs(const Lowered& lowered, ir::MnemonicTable& mnemonics) { return Pairer(lowered, mnemonics).run(); }

}  // namespace ptxopt::passes::carry
