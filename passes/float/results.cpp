#include "passes/float/results.h"

namespace ptxopt::passes {
namespace {

bool isPhi(const Term& term) { return term.values()[term.value()].kind == ir::Value::Kind::Phi; }

}  // namespace

std::vector<Term> findChoices(const PassContext& context) {
  const ir::Values& values = context.analyses.values();
  std::vector<Term> choices;
  for (ir::ValueId id = 1; id < values.size(); ++id) {
    const ir::Value& value = values[id];
    if (value.useCount == 0 || value.kind == ir::Value::Kind::Pinned) continue;
    const ir::Statement& statement = context.function.body[value.position];
    const bool chooses = value.kind == ir::Value::Kind::Phi || statement.is(ir::Opcode::Selp) ||
                         (statement.isGuarded() && ir::isPlainMove(statement));
    if (chooses && ir::bitWidth(context.function.typeOf(value.reg)) == 32) {
      choices.emplace_back(context.function, values, id);
    }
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
