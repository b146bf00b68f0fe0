// A 64-bit rotate by a run-time count swaps the halves if bit 5 of the count is set, then funnel-shifts both:
//   shl.b64 a, x, n & 63;  shr.u64 b, x, -n & 63;  or.b64 d, a, b   =>   2 selp, 2 shf.l.wrap
#include "passes/bits/bits.h"
#include "passes/bits/words.h"

namespace ptxopt::passes {
namespace {

using ir::Opcode;
using ir::Operand;
using ir::Position;

// A shift of `value` by `source` or its negative, plus `offset`, modulo 64.
struct Shift {
  Term value;
  Term source;
  bool isNegated = false;
  int offset = 0;
  bool hasTwoSteps = false;  // `x >> 1 >> n`, which is how C shifts by 1 to 64.
};

bool hasLowBitsSet(const Term& mask) { return mask.constant().value_or(0) % 64 == 63; }

Shift describe(const Term& term, const Term& opposite) {
  const Term first = term[0];
  const bool hasTwoSteps = first != opposite[0] && first.is(term.opcode(), term.mnemonic().type) &&
                           first[1].constant() == 1 && first.hasOneUse();
  Shift shift{.value = hasTwoSteps ? first[0] : first,
              .source = term[1],
              .offset = hasTwoSteps ? 1 : 0,
              .hasTwoSteps = hasTwoSteps};
  for (int steps = 0; steps < 8; ++steps) {
    const Term at = shift.source;
    const bool keepsLowBits =
        (at.is(Opcode::And) && hasLowBitsSet(at[1])) ||
        (at.isInteger(Opcode::Cvt) && ir::isInteger(at.mnemonic().sourceType) && at[0].width() > 8);
    const bool inverts = at.is(Opcode::Not) || (at.is(Opcode::Xor) && hasLowBitsSet(at[1]));
    const bool subtracts = at.isInteger(Opcode::Sub) && at[0].constant().value_or(1) % 64 == 0;
    if (!keepsLowBits && !inverts && !subtracts && !at.isInteger(Opcode::Neg)) break;
    shift.source = at[subtracts ? 1 : 0];
    // ~n is -n - 1.
    if (inverts) shift.offset += shift.isNegated ? 1 : -1;
    if (!keepsLowBits) shift.isNegated = !shift.isNegated;
  }
  return shift;
}

// Counts that add up to a multiple of 64 make a rotate if they add up to just 64, or are 0 and 0 under `or`.
bool countsFit(const PassContext& context, const Term& join, const Term& first, const Term& second, bool hasTwoSteps) {
  const auto largest = [&](const Term& shift) { return context.analyses.knownBits().operand(shift.position(), 2).max; };
  if (largest(first) < 64 && largest(second) < 64 && (hasTwoSteps || join.is(Opcode::Or))) return true;
  const Term rest = second[1];
  return largest(first) <= 64 && rest.isInteger(Opcode::Sub) && rest[0].constant() == 64 && rest[1] == first[1] &&
         !hasTwoSteps;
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
    if (!left.is(Opcode::Shl) || !right.is(Opcode::Shr) || ir::isSigned(right.mnemonic().type) || !left.hasOneUse() ||
        !right.hasOneUse()) {
      continue;
    }
    const Shift leftward = describe(left, right);
    const Shift rightward = describe(right, left);
    const bool countsCancel = leftward.source == rightward.source && leftward.isNegated != rightward.isNegated &&
                              leftward.offset == 0 && rightward.offset == 0;
    if (!countsCancel || leftward.value != rightward.value || leftward.value.constant() || leftward.source.constant() ||
        (leftward.hasTwoSteps && rightward.hasTwoSteps)) {
      continue;
    }
    const bool hasTwoSteps = leftward.hasTwoSteps || rightward.hasTwoSteps;
    if (!countsFit(context, join, left, right, hasTwoSteps) && !countsFit(context, join, right, left, hasTwoSteps)) {
      context.remark(false, position, "not made a rotate: the count may be above 64");
    } else if (context.canRewrite(position)) {
      emitRotate(context, position, leftward.value, leftward.source, !leftward.isNegated);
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
        !context.isReachable(position)) {
      continue;
    }
    for (const Position user : context.analyses.values().users(context.analyses.values().operand(position, 0))) {
      if (body[user].is(Opcode::Or) || body[user].is(Opcode::Xor) || body[user].is(Opcode::Add)) {
        selectRotate(context, user);
      }
    }
  }
}

}  // namespace ptxopt::passes
