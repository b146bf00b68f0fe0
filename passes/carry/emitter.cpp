#include "passes/carry/emitter.h"

#include <string>

#include "passes/carry/form.h"

namespace ptxopt::passes::carry {
namespace {

using ir::Operand;
using ir::Slot;

const Operand kZero = Operand::immediate(0);
const Operand kOne = Operand::immediate(1);
const Operand kOnes = Operand::immediate(kWordMax);

std::string spelled(std::string_view opcode, bool readsCarry, std::string_view half, bool writesCarry) {
  return std::string(opcode).append(readsCarry ? "c" : "").append(half).append(writesCarry ? ".cc.u32" : ".u32");
}

uint64_t wordMax(Integer max) { return static_cast<uint64_t>(std::min<Integer>(max, kWordMax)); }

}  // namespace

void Emitter::emit(std::string_view mnemonic, std::initializer_list<Slot> slots) {
  code_.statements.push_back(ir::Statement::instruction(mnemonics_[mnemonic], slots));
}

Operand Emitter::compute(unsigned width, std::string_view mnemonic, std::initializer_list<Operand> sources) {
  const Operand result = code_.addRegister(width);
  boost::container::small_vector<Slot, 4> slots{result};
  slots.insert(slots.end(), sources.begin(), sources.end());
  code_.statements.push_back(ir::Statement::instruction(mnemonics_[mnemonic], {slots.data(), slots.size()}));
  return result;
}

Operand Emitter::plain(const Limb& limb) {
  if (!limb.inverted) return limb.operand;
  complements_.resize(code_.widths.size());
  Operand& complement = complements_[limb.operand.id];
  if (!complement.isRegister()) complement = compute(32, "not.b32", {limb.operand});
  return complement;
}

Flag Emitter::flagOfWord(Operand word) {
  flags_.push_back({.word = {word}});
  return {.id = static_cast<uint32_t>(flags_.size() - 1)};
}

Flag Emitter::flagOfPredicate(Operand predicate) {
  flags_.push_back({.predicate = {predicate}});
  return {.id = static_cast<uint32_t>(flags_.size() - 1)};
}

std::pair<Operand, bool> Emitter::anyPredicateOf(Flag flag) {
  Forms& forms = flags_[flag.id];
  if (!forms.predicate[0].isRegister()) forms.predicate[0] = compute(1, "setp.ne.u32", {forms.word[0], kZero});
  return {forms.predicate[0], flag.negated};
}

Operand Emitter::predicateOf(Flag flag) {
  const auto [predicate, negated] = anyPredicateOf(flag);
  if (!negated) return predicate;
  Operand& negation = flags_[flag.id].predicate[1];
  if (!negation.isRegister()) negation = compute(1, "not.pred", {predicate});
  return negation;
}

Limb Emitter::wordOf(Flag flag) {
  Operand& word = flags_[flag.id].word.at(flag.negated ? 1 : 0);
  // ptxas sees through this order of the constants only.
  if (!word.isRegister()) word = compute(32, "selp.u32", {kOne, kZero, predicateOf(flag)});
  return {.operand = word, .max = 1};
}

Limb Emitter::select(Flag condition, Limb ifTrue, Limb ifFalse) {
  const uint64_t max = std::max(ifTrue.max, ifFalse.max);
  if (max == 1 && ifTrue.isConstant() && ifFalse.isConstant()) return wordOf(ifTrue.isZero() ? !condition : condition);
  const auto [predicate, negated] = anyPredicateOf(condition);
  if (negated) std::swap(ifTrue, ifFalse);
  return {.operand = compute(32, "selp.b32", {plain(ifTrue), plain(ifFalse), predicate}), .max = max};
}

// The carry of a + ~b + c is that there was no borrow in a - b - (1 - c).
void Emitter::bringIntoFlag(Flag flag, Family family) {
  if (inFlag_ == std::pair(flag, family)) return;
  const Operand word = wordOf(flag).operand;
  compute(32, family == Family::Add ? "add.cc.u32" : "sub.cc.u32", {word, family == Family::Add ? kOnes : kOne});
  inFlag_ = {flag, family};
}

Flag Emitter::saveCarry(Family family) {
  const Flag flag = flagOfWord(family == Family::Add ? compute(32, "addc.u32", {kZero, kZero})
                                                     : compute(32, "subc.u32", {kZero, kOnes}));
  inFlag_ = {flag, family};
  return flag;
}

Added Emitter::chained(Family family, const Limb& a, const Limb& b, bool readsCarry, uint64_t max, bool wantsCarry) {
  const bool writesCarry = wantsCarry && max > kWordMax;
  const std::string mnemonic = spelled(family == Family::Add ? "add" : "sub", readsCarry, "", writesCarry);
  Added sum{.low = {.operand = compute(32, mnemonic, {a.operand, b.operand}), .max = wordMax(max)}};
  if (writesCarry) sum.carry = saveCarry(family);
  return sum;
}

Added Emitter::subtract(const Limb& a, const Limb& b, bool wantsCarry) {
  return chained(Family::Subtract, a, b, false, a.max + b.max + 1, wantsCarry);
}

Added Emitter::add(Limb a, Limb b, std::optional<Flag> carry, bool wantsCarry) {
  const uint64_t max = a.max + b.max + (carry ? 1 : 0);
  if (a.isConstant() || (a.inverted && !b.isConstant())) std::swap(a, b);
  // A constant never becomes a minuend: ptxas gets the borrow of some such subtractions wrong.
  a = {.operand = plain(a), .max = a.max};
  const bool subtracts = carry && (b.inverted || (b.isConstant() && inFlag_ == std::pair(*carry, Family::Subtract)));
  if (!subtracts) {
    b.operand = plain(b);
  } else if (b.isConstant()) {
    b.operand.bits ^= kWordMax;
  }
  const Family family = subtracts ? Family::Subtract : Family::Add;
  if (carry) bringIntoFlag(*carry, family);
  return chained(family, a, b, carry.has_value(), max, wantsCarry);
}

Limb Emitter::multiplyAddLow(Limb a, Limb b, const Limb& addend, std::optional<Flag> carry) {
  if (a.isConstant()) std::swap(a, b);
  const uint64_t max = wordMax((Integer{a.max} * b.max) + addend.max + (carry ? 1 : 0));
  const std::array sources{plain(a), plain(b), plain(addend)};
  if (!carry && addend.isZero()) return {.operand = compute(32, "mul.lo.u32", {sources[0], sources[1]}), .max = max};
  if (carry) bringIntoFlag(*carry, Family::Add);
  return {.operand = compute(32, spelled("mad", carry.has_value(), ".lo", false), {sources[0], sources[1], sources[2]}),
          .max = max};
}

Added Emitter::multiplyAdd(Limb a, Limb b, Limb low, Limb high, std::optional<Flag> carry, bool wantsCarry) {
  if (a.isConstant()) std::swap(a, b);
  const Integer lowMax = (Integer{a.max} * b.max) + low.max + (carry ? 1 : 0);
  const Integer highMax = (lowMax >> 32) + high.max;
  const bool writesCarry = wantsCarry && highMax > kWordMax;
  Added sum{.low = {.max = wordMax(lowMax)}, .high = {.max = wordMax(highMax)}};
  for (Limb* limb : {&a, &b, &low, &high}) limb->operand = plain(*limb);

  const bool isBare = !carry && low.isZero() && high.isZero();
  // At the start of a chain, ptxas turns the low half of x * -1 into a negation, and the halves are no longer a pair.
  const bool wouldFallApart = !carry && b.operand.isImmediate(kWordMax) && target_.supports(ir::gates::kCarry64);
  if (isBare || wouldFallApart) {
    Operand pair = compute(64, "mul.wide.u32", {a.operand, b.operand});
    if (!isBare) {
      const Operand addend = addRegister(64);
      emit("mov.b64", {addend, Slot::vector({low.operand, high.operand})});
      pair = compute(64, writesCarry ? "add.cc.u64" : "add.u64", {pair, addend});
    }
    sum.low.operand = addRegister(32);
    sum.high.operand = addRegister(32);
    emit("mov.b64", {Slot::vector({sum.low.operand, sum.high.operand}), pair});
  } else {
    // These two are one IMAD.WIDE.
    if (carry) bringIntoFlag(*carry, Family::Add);
    sum.low.operand = compute(32, spelled("mad", carry.has_value(), ".lo", true), {a.operand, b.operand, low.operand});
    sum.high.operand = compute(32, spelled("mad", true, ".hi", writesCarry), {a.operand, b.operand, high.operand});
    forgetCarry();
  }
  if (writesCarry) sum.carry = saveCarry(Family::Add);
  if (sum.high.isZero()) sum.high = {};
  return sum;
}

}  // namespace ptxopt::passes::carry
