// Does the same logic on four bytes in one instruction, where their results are put together in a word:
//   xor c0, a0, b0;  ...  xor c3, a3, b3;  d = {c0, c1, c2, c3}   =>   xor d, {a0, a1, a2, a3}, {b0, b1, b2, b3}
// No bit of `and`, `or` or `xor` depends on another.
#include <algorithm>

#include "passes/bits/bits.h"
#include "passes/bits/gather.h"

namespace ptxopt::passes {
namespace {

using ir::Byte;
using ir::Opcode;
using ir::Position;
using ir::Statement;

// What it takes to put the four results together.
constexpr unsigned kCostOfJoining = 3;

struct WordLogic {
  std::string name;  // Of the opcode.
  std::array<Byte, 4> a;
  std::array<Byte, 4> b;
};

bool isLogic(const Statement& statement) {
  return statement.is(Opcode::And) || statement.is(Opcode::Or) || statement.is(Opcode::Xor);
}

std::optional<WordLogic> matchLogic(const PassContext& context, ir::Bytes& bytes, ir::ValueId word) {
  const ir::Values& values = context.analyses.values();
  const ir::ByteMap map = bytes.of(word);
  WordLogic logic;
  for (size_t lane = 0; lane < 4; ++lane) {
    const Byte& result = map.at(lane);
    const Statement* definition = values.definition(result.value);
    if (definition == nullptr || !isLogic(*definition) || result.isSign) return std::nullopt;
    const ir::Value& value = values[result.value];
    if (value.useCount != 1 || value.block != values[word].block || !context.canRewrite(value.position)) return {};
    const std::string name = definition->mnemonic->text.substr(0, definition->mnemonic->text.find('.'));
    if (lane > 0 && (name != logic.name || result.value == map.at(lane - 1).value)) return {};
    const auto a = bytes.operand(value.position, 1);
    const auto b = bytes.operand(value.position, 2);
    if (!a || !b) return std::nullopt;
    logic.name = name;
    // The sources may come in either order, and bytes of one word belong on one side.
    std::tie(logic.a.at(lane), logic.b.at(lane)) = std::minmax(a->at(result.index), b->at(result.index));
  }
  return logic;
}

void selectLogic(PassContext& context, ir::Bytes& bytes, Position position, const WordLogic& logic) {
  Gatherer gatherer(context, bytes);
  const std::array steps{gatherer.plan(logic.a), gatherer.plan(logic.b)};
  if (gatherer.cost() > kCostOfJoining || !context.canRewrite(position)) return;
  context.rewriter.recompute(position, logic.name + ".b32",
                             {gatherer.emit(steps[0], position), gatherer.emit(steps[1], position)});
  context.count("bits.word-logic");
  context.remark(true, position, "logic on four bytes made one instruction");
}

}  // namespace

void widenByteLogic(PassContext& context) {
  ir::Bytes bytes(context.function, context.analyses, ir::Bytes::Reach::Function);
  for (Position position = 0; position < context.function.body.size(); ++position) {
    const Statement& statement = context.function.body[position];
    const bool mayJoin = statement.is(Opcode::Prmt) || (statement.is(Opcode::Bfi) && statement.type() == ir::Type::B32);
    if (!mayJoin || !context.isReachable(position)) continue;
    const ir::ValueId word = context.analyses.values().operand(position, 0);
    if (word == ir::kNone || !bytes.isShuffle(word)) continue;
    if (const auto logic = matchLogic(context, bytes, word)) selectLogic(context, bytes, position, *logic);
  }
}

}  // namespace ptxopt::passes
