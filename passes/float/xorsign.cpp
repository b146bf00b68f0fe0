// copysign(a ^ b, min(|a|, |b|))   =>   min.xorsign.abs a, b
// The two differ only in a result that is NaN, to which the instruction gives no sign.
#include <algorithm>

#include "passes/float/float.h"
#include "passes/float/float_facts.h"
#include "passes/float/spellings.h"

namespace ptxopt::passes {
namespace {

using ir::Modifier;
using ir::Opcode;
using ir::Position;
using ir::Type;

// The term whose sign bit this one has, with any others cleared.
std::optional<Term> matchSign(const Term& term) {
  return term.is(Opcode::And) ? term.sourceBeside(kSignBit) : std::nullopt;
}

bool hasXorOfSigns(const Term& term, const Term& a, const Term& b) {
  const Term both = matchSign(term).value_or(term);
  if (!both.is(Opcode::Xor)) return false;
  return std::ranges::any_of(both.eitherOrder(), [&](const auto& pair) {
    return (pair.first == a || matchSign(pair.first) == a) && (pair.second == b || matchSign(pair.second) == b);
  });
}

bool isOnlySign(const Term& term) {
  return matchSign(term) || (term.is(Opcode::Xor) && matchSign(term[0]) && matchSign(term[1]));
}

bool isOrdering(const Term& term) {
  return (term.is(Opcode::Min, Type::F32) || term.is(Opcode::Max, Type::F32)) &&
         term.definition()->operands.size() == 3 && !term.mnemonic().has(Modifier::Abs);
}

// The min or max that is given a sign, and the term that has that sign.
std::optional<std::pair<Term, Term>> matchSigning(const Term& root) {
  if (root.is(Opcode::Copysign, Type::F32)) return std::pair(root[1], root[0]);
  if (!root.is(Opcode::Or) && !root.is(Opcode::Xor)) return std::nullopt;
  for (const auto& [magnitude, sign] : root.eitherOrder()) {
    if (isOnlySign(sign) && isOrdering(matchMagnitude(magnitude).value_or(magnitude)))
      return std::pair(magnitude, sign);
  }
  return std::nullopt;
}

bool ordersFloats(const ir::Statement& statement) {
  return (statement.is(Opcode::Min) || statement.is(Opcode::Max)) && statement.type() == Type::F32;
}

}  // namespace

void selectXorsign(PassContext& context) {
  const std::vector<ir::Statement>& body = context.function.body;
  if (std::ranges::none_of(body, ordersFloats) ||
      std::ranges::none_of(body, [](const auto& at) { return at.is(Opcode::Xor); }))
    return;
  std::optional<FloatClasses> classes;
  std::optional<FloatDemands> demands;
  for (Position position = 0; position < body.size(); ++position) {
    const bool maySign =
        body[position].is(Opcode::Copysign) || body[position].is(Opcode::Or) || body[position].is(Opcode::Xor);
    if (!maySign || ir::bitWidth(body[position].type()) != 32 || !context.isReachable(position)) continue;
    const Term root = context.term(position, 0);
    const auto signing = matchSigning(root);
    if (!signing) continue;
    const Term ordering = matchMagnitude(signing->first).value_or(signing->first);
    const auto a = isOrdering(ordering) ? matchMagnitude(ordering[0]) : std::nullopt;
    const auto b = a ? matchMagnitude(ordering[1]) : std::nullopt;
    if (!a || !b || !hasXorOfSigns(signing->second, *a, *b) || !context.canRewrite(position)) continue;

    if (!classes) classes.emplace(context);
    if (!context.target().supports(ir::gates::kMinMaxXorsign)) {
      context.remark(false, position, ".xorsign.abs needs .version 7.2 and .target sm_86");
    } else if (classes->mayBe(ordering, FloatClasses::Nans) &&
               (demands ? *demands : demands.emplace(context)).needsNanBits(root.value())) {
      context.remark(false, position, "not made .xorsign.abs: the sign of a NaN would change; see --relaxed-nans");
    } else {
      std::string form = ordering.mnemonic().text;
      form.insert(form.find(".f32"), ".xorsign.abs");
      context.rewriter.recompute(position, form,
                                 {context.rewriter.use(*a, position), context.rewriter.use(*b, position)});
      context.count("float.xorsign");
      context.remark(true, position, "magnitudes and signs made " + form);
    }
  }
}

}  // namespace ptxopt::passes
