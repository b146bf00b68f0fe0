// A 64-bit rotate by a run-time count swaps the halves if bit 5 of the count is set, then funnel-shifts both:
//   shl.b64 a, x, n & 63;  shr.u64 b, x, -n & 63;  or.b64 d, a, b   =>   2 selp, 2 shf.l.wrap
#include "passes/bits/bits.h"
#include "passes/bits/words.h"

namespace ptxopt::passes {
namespace {

using ir::Opcode;
using ir::Operand;
using ir::Position;

// A shift count that is `source` or its negative, modulo 64.
struct Count {
  Term source;
  bool isNegated = false;
};

Count simplify(const Term& term) {
  Count count{.source = term};
  const auto isMultiple = [](const Term& at) { return at.constant().value_or(1) % 64 == 0; };
  for (int steps = 0; steps < 8; ++steps) {
    const Term at = count.source;
    const bool keepsLowBits =
        (at.is(Opcode::And) && at[1].constant().value_or(0) % 64 == 63) ||
        (at.isInteger(Opcode::Cvt) && ir::isInteger(at.mnemonic().sourceType) && at[0].width() > 8);
    if (keepsLowBits) {
      count.source = at[0];
    } else if (at.isInteger(Opcode::Neg) || (at.isInteger(Opcode::Sub) && isMultiple(at[0]))) {
      count = {.source = at[at.is(Opcode::Neg) ? 0 : 1], .isNegated = !count.isNegated};
    } else {
      break;
    }
  }
  return count;
}

// Counts that add up to a multiple of 64 make a rotate if they are 0 and 0 under `or`, or add up to just 64.
bool countsFit(const PassContext& context, const Term& join, const Term& first, const Term& second) {
  const auto largest = [&](const Term& shift) { return context.analyses.knownBits().operand(shift.position(), 2).max; };
  if (join.is(Opcode::Or) && largest(first) < 64 && largest(second) < 64) return true;
  const Term rest = second[1];
  return largest(first) <= 64 && rest.isInteger(Opcode::Sub) && rest[0].constant() == 64 && rest[1] == first[1];
}

void emitRotate(PassContext& context, Position position, const Term& value, const Term& amount, bool isLeft) {
  Rewriter& rewriter = context.rewriter;
  const auto [low, high] = rewriter.split(position, rewriter.use(value, position), 64);
  const Operand count = resize(rewriter, position, rewriter.use(amount, position), amount.width(), 32, false);
  const Operand bit = rewriter.compute(position, "and.b32", {count, Operand::immediate(32)});
  const Operand swaps = rewriter.compute(position, "setp.ne.b32", {bit, Operand::immediate(0)});
  const Operand a = rewriter.compute(position, "selp.b32", {high, low, swaps});
  const Operand b = rewriter.compute(position, "selp.b32", {low, high, swaps});
  const std::string_view shift = isLeft ? "shf.l.wrap.b32" : "shf.r.wrap.b32";
  const std::array results{rewriter.compute(position, shift, {b, a, count}),
                           rewriter.compute(position, shift, {a, b, count})};
  rewriter.recompute(position, "mov.b64", {ir::Slot::vector({results.at(isLeft ? 0 : 1), results.at(isLeft ? 1 : 0)})});
  context.count("bits.rotates");
  context.remark(true, position, "64-bit rotate made two funnel shifts");
}

void selectRotate(PassContext& context, Position position) {
  const Term join = context.term(position, 0);
  if (!join.isInteger(context.function.body[position].opcode())) return;
  for (const auto& [left, right] : join.eitherOrder()) {
    if (!left.is(Opcode::Shl) || !right.is(Opcode::Shr) || ir::isSigned(right.mnemonic().type) || left[0] != right[0] ||
        left[0].constant() || !left.hasOneUse() || !right.hasOneUse()) {
      continue;
    }
    const Count leftward = simplify(left[1]);
    const Count rightward = simplify(right[1]);
    if (leftward.source != rightward.source || leftward.source.constant() || leftward.isNegated == rightward.isNegated)
      continue;
    if (!countsFit(context, join, left, right) && !countsFit(context, join, right, left)) {
      context.remark(false, position, "not made a rotate: the count may be above 64");
    } else if (context.canRewrite(position)) {
      emitRotate(context, position, left[0], leftward.source, !leftward.isNegated);
    }
  }
}

}  // namespace

void selectRotates(PassContext& context) {
  if (!context.target().supports(ir::gates::kFunnelShift)) return;
  const std::vector<ir::Statement>& body = context.function.body;
  for (Position position = 0; position < body.size(); ++position) {
    const ir::Statement& shift = body[position];
    if (!shift.is(Opcode::Shr) || ir::bitWidth(shift.type()) != 64 || !shift.operands[2].isRegister() ||
        !context.isReachable(position))
      continue;
    for (const Position user : context.analyses.values().users(context.analyses.values().operand(position, 0))) {
      if (body[user].is(Opcode::Or) || body[user].is(Opcode::Xor) || body[user].is(Opcode::Add))
        selectRotate(context, user);
    }
  }
}

}  // namespace ptxopt::passes
