// L: mov.b64 {a, b}, r;  ...  mov.b64 r, {c, d};  bra L;   =>   L: mov a, lo;  mov b, hi;  ...  mov lo, c;  mov hi, d;
// A limb that a loop carries in a 64-bit register is tied to a register pair, and ptxas moves the words in and out.
// Two new registers follow every write of r, so they always hold its halves. What still reads r is unchanged.
#include <algorithm>
#include <map>

#include "passes/carry/carry.h"
#include "passes/carry/instructions.h"
#include "passes/carry/respell.h"

namespace ptxopt::passes {
namespace {

using ir::Operand;
using ir::Position;
using ir::Statement;
using ir::ValueId;

bool movesHalves(const Statement& statement) {
  return statement.is(ir::Opcode::Mov) && !statement.isGuarded() && carry::is64Bit(statement) &&
         statement.operands.size() == 3;
}
bool isSplit(const Statement& statement) { return movesHalves(statement) && statement.operands[0].braced; }
bool isPack(const Statement& statement) { return movesHalves(statement) && statement.operands[1].braced; }
bool hasCarry(const Statement& statement) {
  return statement.opcode() != ir::Opcode::Unknown && carry::touchesFlag(statement);
}

// The halves of a product are in a pair anyway, and are better left in it.
bool leavesLooseWord(const Statement* source) {
  using enum ir::Opcode;
  return source != nullptr && (source->is(Selp) || source->is(Add) || source->is(Addc) || carry::subtracts(*source));
}

// A phi that is only ever split, and that comes round as a pack of loose words from a block with carry chains.
bool isCarriedAsWords(PassContext& context, ValueId phi, const std::vector<bool>& hasChains) {
  const ir::Values& values = context.analyses.values();
  const auto users = values.users(phi);
  const auto splits = [&](Position user) {
    return isSplit(context.function.body[user]) && !context.analyses.fusion().touchesProduct(user);
  };
  const auto comesRoundPacked = [&](ValueId input) {
    const Statement* source = values.definition(input);
    const auto isLoose = [&](size_t half) {
      return leavesLooseWord(values.definition(values.operand(values[input].position, half)));
    };
    return source != nullptr && isPack(*source) && isLoose(1) && isLoose(2) && hasChains[values[input].block] &&
           context.analyses.flow().dominates(values[phi].block, values[input].block);
  };
  return users.size() == values[phi].useCount && std::ranges::any_of(values.incoming(phi), comesRoundPacked) &&
         std::ranges::all_of(users, splits);
}

}  // namespace

void carryWordsRoundLoops(PassContext& context) {
  const std::vector<Statement>& body = context.function.body;
  if (carry::addsInPairs(context.options.arch) || std::ranges::none_of(body, hasCarry)) return;
  const ir::ControlFlow& flow = context.analyses.flow();
  const ir::Values& values = context.analyses.values();
  Rewriter& rewriter = context.rewriter;
  std::vector<bool> hasChains(flow.blocks().size());
  for (Position position = 0; position < body.size(); ++position) {
    if (hasCarry(body[position])) hasChains[flow.blockOf(position)] = true;
  }

  std::map<ir::RegisterId, std::array<Operand, 2>> halves;
  for (ValueId id = 0; id < values.size(); ++id) {
    const ir::Value& value = values[id];
    if (value.kind != ir::Value::Kind::Phi || value.useCount == 0 || !isCarriedAsWords(context, id, hasChains)) {
      continue;
    }
    if (!halves.contains(value.reg)) halves[value.reg] = {rewriter.temporary(32), rewriter.temporary(32)};
    for (const Position split : values.users(id)) {
      for (const size_t half : {0U, 1U}) {
        const Operand& word = body[split].operands[half];
        if (word.isRegister()) {
          rewriter.insertBefore(split, rewriter.make("mov.b32", {word, halves[value.reg].at(half)}));
        }
      }
      rewriter.erase(split);
    }
    context.count("carry.loop-words");
  }

  for (ValueId id = 0; id < values.size(); ++id) {
    const ir::Value& value = values[id];
    const auto words = halves.find(value.reg);
    if (value.kind != ir::Value::Kind::Definition || words == halves.end()) continue;
    const Statement& write = body[value.position];
    if (!isPack(write)) {
      rewriter.insertAfter(value.position,
                           rewriter.make("mov.b64", {ir::Slot::vector(words->second), Operand::reg(value.reg)}));
      continue;
    }
    for (const size_t half : {0U, 1U}) {
      rewriter.insertAfter(value.position,
                           rewriter.make("mov.b32", {words->second.at(half), write.operands[half + 1]}));
    }
  }
}

}  // namespace ptxopt::passes
