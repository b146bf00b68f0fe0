#include "passes/float/float_facts.h"

#include <algorithm>

#include "passes/float/spellings.h"

namespace ptxopt::passes {
namespace {

using ir::Modifier;
using ir::Opcode;
using ir::Position;
using ir::Statement;
using ir::Type;
using ir::ValueId;

constexpr int kMostSweeps = 8;

// Whether an f32 instruction gives the canonical NaN for any other. Without a rounding modifier, ptxas may turn it
// into a copy.
bool makesFreshNan(const ir::Mnemonic& mnemonic) {
  switch (mnemonic.opcode) {
    case Opcode::Add:
    case Opcode::Sub:
    case Opcode::Mul:
    case Opcode::Mad:
    case Opcode::Fma: return mnemonic.type == Type::F32 && mnemonic.rounding != ir::Rounding::None;
    default: return false;
  }
}

unsigned classOf(uint64_t bits) {
  using enum FloatClasses::Class;
  const uint64_t magnitude = bits & kMagnitudeBits;
  if (magnitude == 0) return bits == 0 ? PositiveZero : NegativeZero;
  if (magnitude > kExponentBits) return bits == kCanonicalNan ? Canonical : OtherNan;
  return magnitude < kSmallestNormal ? Subnormal : 0;
}

unsigned flushed(unsigned classes) {
  using enum FloatClasses::Class;
  return (classes & Subnormal) == 0 ? classes : (classes & ~Subnormal) | Zeros;
}

}  // namespace

FloatClasses::FloatClasses(const PassContext& context)
    : context_(context),
      mayFlush_(std::ranges::any_of(context.function.body, mayTestForSubnormal)),
      classes_(context.analyses.values().size()) {
  const ir::Values& values = context.analyses.values();
  classes_[ir::Values::kUndefined] = Any;
  // All start with no class, so that a loop keeps what holds on entry and after each trip.
  for (int sweep = 0;; ++sweep) {
    std::vector<ValueId> phis;
    for (ValueId id = 1; id < values.size(); ++id) {
      const bool isPhi = values[id].kind == ir::Value::Kind::Phi;
      classes_[id] |= isPhi && sweep == kMostSweeps ? unsigned{Any} : compute(id);
      if (isPhi) phis.push_back(id);
    }
    if (std::ranges::all_of(phis, [&](ValueId id) { return (compute(id) & ~classes_[id]) == 0; })) return;
  }
}

unsigned FloatClasses::of(const Term& term) const {
  if (const auto bits = term.constant()) return classOf(*bits);
  return term.value() == ir::kNone ? unsigned{Any} : classes_[term.value()];
}

std::vector<ir::Range> FloatClasses::kindsOf(const Term& term) const {
  std::vector<ir::Range> kinds;
  for (const ir::Range& kind : ir::floats::kKinds) {
    const unsigned classes = classOf(kind.least) | classOf(kind.most);
    if (classes == 0 || mayBe(term, classes)) kinds.push_back(kind);
  }
  return kinds;
}

unsigned FloatClasses::compute(ValueId id) const {
  const ir::Values& values = context_.analyses.values();
  if (ir::bitWidth(context_.function.typeOf(values[id].reg)) != 32) return Any;
  const Term term(context_.function, values, id);
  if (term.value() != id) return of(term);
  if (const auto source = mayFlush_ && values[id].useCount > 0 ? matchFlush(term) : std::nullopt) {
    return flushed(of(*source)) | (term.is(Opcode::Cvt) && mayBe(*source, Nans) ? Canonical : 0);
  }
  if (values[id].kind == ir::Value::Kind::Phi) {
    unsigned classes = 0;
    for (const ValueId input : values.incoming(id)) classes |= classes_[input];
    return classes;
  }
  return term.definition() == nullptr ? unsigned{Any} : result(term);
}

unsigned FloatClasses::result(const Term& term) const {
  if (term.is(Opcode::Selp)) return of(term[0]) | of(term[1]);
  if (const auto source = matchMagnitude(term)) {
    return (of(*source) & Subnormal) | (mayBe(*source, Zeros) ? PositiveZero : 0) | (mayBe(*source, Nans) ? Nans : 0);
  }
  const ir::Mnemonic& mnemonic = term.mnemonic();
  if (mnemonic.type != Type::F32) return Any;
  unsigned classes = Any;
  switch (mnemonic.opcode) {
    case Opcode::Cvt:
      if (ir::isInteger(mnemonic.sourceType)) return PositiveZero;
      if (mnemonic.sourceType == Type::F16) return Zeros | Nans;
      break;
    case Opcode::Neg: classes = (of(term[0]) & Subnormal) | Zeros | (mayBe(term[0], Nans) ? Nans : 0); break;
    case Opcode::Min:
    case Opcode::Max: {
      if (term.definition()->operands.size() != 3) break;
      const unsigned either = of(term[0]) | of(term[1]);
      const bool mayBeNan =
          mnemonic.has(Modifier::NaN) ? (either & Nans) != 0 : mayBe(term[0], Nans) && mayBe(term[1], Nans);
      classes = (either & ~Nans) | (mnemonic.has(Modifier::Xorsign) ? Zeros : 0);
      if (mayBeNan) classes |= mnemonic.has(Modifier::NaN) ? unsigned{Canonical} : Canonical | (either & Nans);
      break;
    }
    case Opcode::Add:
    case Opcode::Sub:
    case Opcode::Mul:
    case Opcode::Mad:
    case Opcode::Fma: classes = makesFreshNan(mnemonic) ? Any & ~OtherNan : Any; break;
    default: return Any;
  }
  if (mnemonic.has(Modifier::Sat)) classes = (classes & ~Nans) | PositiveZero;
  return mnemonic.has(Modifier::Ftz) && mnemonic.opcode != Opcode::Cvt ? flushed(classes) : classes;
}

FloatDemands::FloatDemands(const PassContext& context) : context_(context), demands_(context.analyses.values().size()) {
  const ir::Values& values = context.analyses.values();
  for (Position position = 0; position < context.function.body.size(); ++position) {
    if (context.function.body[position].isInstruction() && context.isReachable(position)) demandOperands(position, 0);
  }
  for (ValueId id = 1; id < values.size(); ++id) {
    if (values.isPinned(values[id].reg)) demand(id, kZeroSign | kNanBits);
  }
  while (!work_.empty()) {
    const ValueId id = work_.back();
    work_.pop_back();
    const ir::Value& value = values[id];
    if (value.kind == ir::Value::Kind::Definition) demandOperands(value.position, demands_[id]);
    if (value.previous != ir::kNone) demand(value.previous, demands_[id]);
    if (value.kind != ir::Value::Kind::Phi) continue;
    for (const ValueId input : values.incoming(id)) demand(input, demands_[id]);
  }
}

void FloatDemands::demand(ValueId id, unsigned demands) {
  if (context_.options.relaxedNans) demands &= ~kNanBits;
  if (id == ir::kNone || (demands & ~demands_[id]) == 0) return;
  demands_[id] |= demands;
  work_.push_back(id);
}

void FloatDemands::demandOperands(Position position, unsigned ofResult) {
  const Statement& statement = context_.function.body[position];
  const ir::Mnemonic& mnemonic = *statement.mnemonic;
  const unsigned nanBits = makesFreshNan(mnemonic) ? 0 : ofResult & kNanBits;
  unsigned demands = kZeroSign | kNanBits;
  if (ir::isPlainMove(statement) || statement.is(Opcode::Selp)) {
    demands = ofResult;
  } else if (statement.is(Opcode::Cvt) && mnemonic.sourceType == Type::F32 && ir::isInteger(mnemonic.type)) {
    demands = 0;
  } else if (mnemonic.type == Type::F32 && !mnemonic.has(Modifier::Xorsign)) {
    // A zero's sign reaches only a zero, through these.
    switch (statement.opcode()) {
      case Opcode::Setp: demands = 0; break;
      case Opcode::Abs: demands = nanBits; break;
      case Opcode::Add:
      case Opcode::Sub:
        if (std::ranges::any_of(statement.operands,
                                [](const ir::Operand& at) { return at.isImmediate() && classOf(at.bits) == 0; })) {
          demands = nanBits;
          break;
        }
        [[fallthrough]];
      case Opcode::Mul:
      case Opcode::Mad:
      case Opcode::Fma:
      case Opcode::Neg:
      case Opcode::Min:
      case Opcode::Max: demands = nanBits | (ofResult & kZeroSign); break;
      default: break;
    }
  }
  for (size_t index = 0; index < statement.operands.size(); ++index) {
    const ValueId id = context_.analyses.values().operand(position, index);
    if (statement.operands[index].written && !statement.opaque) continue;
    const bool isOld = statement.operands[index].written && id != ir::kNone;
    demand(isOld ? context_.analyses.values()[id].previous : id, demands);
  }
}

}  // namespace ptxopt::passes
