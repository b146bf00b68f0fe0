#include "passes/float/results.h"

#include "passes/float/spellings.h"

namespace ptxopt::passes {
namespace {

using ir::Opcode;

bool isPhi(const Term& term) { return term.values()[term.value()].kind == ir::Value::Kind::Phi; }

// Rules out most compares of integers, which makes the search cheap.
bool mayTestFloat(const PassContext& context, ir::ValueId predicate) {
  if (predicate == ir::kNone || predicate == ir::Values::kUndefined) return false;
  const Term test(context.function, context.analyses.values(), predicate);
  if (!test.is(Opcode::Setp) || test.mnemonic().type == ir::Type::F32) return true;
  if (ir::bitWidth(test.mnemonic().type) != 32 || !test[1].constant()) return false;
  return test[1].constant() >= kSmallestNormal - 2 || test[0].is(Opcode::And) || test[0].is(Opcode::Bfe);
}

}  // namespace

std::vector<Term> findChoices(const PassContext& context) {
  const ir::Values& values = context.analyses.values();
  const ir::ControlFlow& flow = context.analyses.flow();
  std::vector<Term> choices;
  const auto add = [&](ir::ValueId id, ir::ValueId condition) {
    if (id == ir::kNone || values[id].useCount == 0 || ir::bitWidth(context.function.typeOf(values[id].reg)) != 32) {
      return;
    }
    if (mayTestFloat(context, condition)) choices.emplace_back(context.function, values, id);
  };
  for (ir::ValueId id = 1; id < values.size(); ++id) {
    if (values[id].kind != ir::Value::Kind::Phi) continue;
    const ir::Block& head = flow[flow[values[id].block].dominator];
    if (head.successors.size() == 2) add(id, values.guard(head.end - 1));
  }
  for (ir::Position position = 0; position < context.function.body.size(); ++position) {
    const ir::Statement& statement = context.function.body[position];
    if (statement.is(Opcode::Selp)) add(values.operand(position, 0), values.operand(position, 3));
    if (statement.isGuarded() && ir::isPlainMove(statement)) add(values.operand(position, 0), values.guard(position));
  }
  return choices;
}

// A phi stands at its block's label.
ir::Position placeOf(const Term& result) { return result.position() + (isPhi(result) ? 1 : 0); }

bool canRedefine(const PassContext& context, const Term& result) {
  if (!isPhi(result)) return context.canRewrite(result.position());
  const ir::Block& block = context.analyses.flow()[result.values()[result.value()].block];
  return placeOf(result) < block.end && !context.analyses.fusion().carriesProduct(result.value());
}

void redefine(PassContext& context, const Term& result, std::string_view mnemonic,
              std::initializer_list<ir::Slot> sources) {
  Rewriter& rewriter = context.rewriter;
  const ir::Position place = placeOf(result);
  if (result.definition() != nullptr) return rewriter.recompute(place, mnemonic, sources);
  const ir::Operand target = ir::Operand::reg(result.values()[result.value()].reg);
  ir::Statement move = rewriter.make("mov.b32", {target, rewriter.compute(place, mnemonic, sources)});
  isPhi(result) ? rewriter.insertBefore(place, std::move(move)) : rewriter.replace(place, std::move(move));
}

}  // namespace ptxopt::passes
