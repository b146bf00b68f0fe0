#include "ir/ranges.h"

#include <algorithm>
#include <bit>

#include "ir/choice.h"
#include "ir/evaluator.h"

namespace ptxopt::ir {
namespace {

using floats::kSignBit;

constexpr unsigned kMostSteps = 32;
constexpr uint32_t kFloatOne = 0x3f800000;

uint32_t maskOf(unsigned width) { return static_cast<uint32_t>(lowMask(width)); }

Range anything(unsigned width) { return {.most = maskOf(width)}; }

bool hasOneSign(const Range& range, Type type) { return range.varyingBits() <= lowMask(bitWidth(type) - 1); }

bool hasOneKind(const Range& range) {
  return std::ranges::any_of(floats::kKinds, [&](const Range& kind) { return kind.contains(range); });
}

// Whether the type orders the numbers as their bits do, or the other way round.
bool isMonotonic(const Range& range, Type type) {
  return type == Type::F32 ? hasOneKind(range) : isInteger(type) && (!isSigned(type) || hasOneSign(range, type));
}

Range bitwise(Opcode opcode, Range a, Range b) {
  if (a.isConstant()) std::swap(a, b);
  const auto apply = [&](uint32_t bits) {
    if (opcode == Opcode::And) return bits & b.least;
    return opcode == Opcode::Or ? bits | b.least : bits ^ b.least;
  };
  const uint32_t varying = a.varyingBits() | b.varyingBits();
  Range result{.least = apply(a.least) & ~varying, .most = apply(a.least) | varying};
  if (!b.isConstant()) return result;
  // Numbers keep their order if only the lowest of their varying bits are overwritten, and none is flipped.
  const uint32_t kept = opcode == Opcode::And ? b.least : ~b.least;
  const uint32_t changed = varying & ~kept;
  const bool keepsOrder = opcode == Opcode::Xor ? changed == 0 : (changed & (changed + 1)) == 0;
  if (keepsOrder) result = {.least = apply(a.least), .most = apply(a.most)};
  result.copiedBits = a.copiedBits & kept;
  return result;
}

Range masked(const Range& range, uint32_t mask) { return bitwise(Opcode::And, range, Range::only(mask)); }

Range extended(const Range& range, Type from) {
  const uint32_t mask = maskOf(bitWidth(from));
  const Range cut = masked(range, mask);
  if (!isSigned(from) || cut.most <= mask / 2) return cut;
  return cut.least > mask / 2 ? bitwise(Opcode::Or, cut, Range::only(~mask)) : Range{};
}

// The bits of a NaN that arithmetic gives are not fixed, so any NaN will do.
Range withSignChanged(const Range& range, Opcode opcode, uint32_t mask) {
  if (!hasOneKind(range)) return {};
  return floats::isWithin(floats::kNan, range) ? floats::kNan : bitwise(opcode, range, Range::only(mask));
}

// One instruction of which at most one source varies.
class Operation {
 public:
  Operation(const Mnemonic& mnemonic, std::span<const Range> sources) : mnemonic_(mnemonic), sources_(sources) {
    const auto varies = [](const Range& source) { return !source.isConstant(); };
    const auto found = std::ranges::find_if(sources, varies);
    index_ = found == sources.end() ? 0 : static_cast<size_t>(found - sources.begin());
    input_ = sources[index_];
  }

  [[nodiscard]] std::optional<Range> result() const {
    if (input_.isConstant()) return ends();
    switch (mnemonic_.opcode) {
      case Opcode::Set:
      case Opcode::Setp:
      case Opcode::Testp: return compared();
      case Opcode::Mul: return multiplied();
      case Opcode::Min:
      case Opcode::Max: return bounded();
      default: return isInteger(mnemonic_.type) && index_ == 0 && keepsOrder() ? ends() : std::nullopt;
    }
  }

 private:
  [[nodiscard]] uint32_t other() const { return sources_[sources_.size() - 1 - index_].least; }

  [[nodiscard]] std::optional<uint32_t> at(uint32_t input) const {
    boost::container::static_vector<uint64_t, 3> bits;
    for (const Range& source : sources_) bits.push_back(source.least);
    bits[index_] = input;
    const auto result = evaluate(mnemonic_, {bits.data(), bits.size()});
    return result ? std::optional(static_cast<uint32_t>(result->value)) : std::nullopt;
  }

  // For an instruction that keeps the order of its inputs. A sum that wraps for only some of them ends lower.
  [[nodiscard]] std::optional<Range> ends() const {
    const auto least = at(input_.least);
    const auto most = at(input_.most);
    return least && most && *least <= *most ? std::optional(Range{.least = *least, .most = *most}) : std::nullopt;
  }

  [[nodiscard]] bool keepsOrder() const {
    const auto varying = static_cast<uint32_t>(std::bit_width(input_.varyingBits()));
    switch (mnemonic_.opcode) {
      case Opcode::Add:
      case Opcode::Sub: return mnemonic_.modifiers == 0;
      case Opcode::Shr: return isMonotonic(input_, mnemonic_.type);
      case Opcode::Shl: return other() <= bitWidth(mnemonic_.type) - varying;
      case Opcode::Bfe:
        return mnemonic_.type == Type::U32 && std::max(sources_[1].least, sources_[2].least) < 32 &&
               sources_[1].least + sources_[2].least >= varying;
      default: return false;
    }
  }

  // A comparison can change only at the number that it compares with.
  [[nodiscard]] std::optional<Range> compared() const {
    if (!isMonotonic(input_, mnemonic_.opcode == Opcode::Set ? mnemonic_.sourceType : mnemonic_.type)) return {};
    const auto result = ends();
    const bool isSteady =
        result && result->isConstant() && at(std::clamp(other(), input_.least, input_.most)) == result->least;
    return isSteady ? result : std::nullopt;
  }

  // By a float that is 0, 1 or -1.
  [[nodiscard]] std::optional<Range> multiplied() const {
    if (mnemonic_.type != Type::F32 || !hasOneKind(input_)) return {};
    const uint32_t magnitude = other() & ~kSignBit;
    if (magnitude == 0 && !floats::isWithin(floats::kNan, input_)) return ends();
    if (magnitude != kFloatOne || mnemonic_.modifiers != 0) return {};
    return withSignChanged(input_, Opcode::Xor, other() & kSignBit);
  }

  [[nodiscard]] std::optional<Range> bounded() const {
    if (!isInteger(mnemonic_.type) || !isMonotonic(input_, mnemonic_.type)) return {};
    const auto result = ends();
    return result && result->least == input_.least && result->most == input_.most ? input_ : result;
  }

  const Mnemonic& mnemonic_;
  std::span<const Range> sources_;
  size_t index_;  // Of the source that varies.
  Range input_;
};

class RangeRun {
 public:
  explicit RangeRun(std::span<const RangedInput> inputs) : inputs_(inputs) {}

  Range of(const Term& term) {
    if (term.width() > 32) return {};
    if (const auto bits = term.constant()) return Range::only(static_cast<uint32_t>(*bits));
    const auto input = std::ranges::find(inputs_, term, &RangedInput::term);
    if (input != inputs_.end()) return input->range;
    const auto result = ++steps_ <= kMostSteps ? compute(term) : std::nullopt;
    return result && result->most <= maskOf(term.width()) ? *result : anything(term.width());
  }

 private:
  // One result of its full width, from sources of at most 32 bits.
  static bool isFollowed(const Term& term) {
    const Statement* definition = term.definition();
    if (definition == nullptr || definition->effect() != Effect::Pure || term.is(Opcode::Mov)) return false;
    const Mnemonic& mnemonic = term.mnemonic();
    return definition->slot(0).size() == 1 && term.sourceCount() <= 3 &&
           bitWidth(mnemonic.slotType(0)) == term.width() && bitWidth(mnemonic.slotType(1)) <= 32;
  }

  std::optional<Range> chosen(const Choice& choice) {
    const auto alternative = choice.choose([&](const Term& condition) {
      const Range bit = of(condition);
      return bit.isConstant() ? std::optional(bit.least != 0) : std::nullopt;
    });
    return alternative ? std::optional(of(*alternative)) : std::nullopt;
  }

  std::optional<Range> compute(const Term& term) {
    if (const auto choice = Choice::of(term)) return chosen(*choice);
    if (!isFollowed(term)) return std::nullopt;
    const Mnemonic& mnemonic = term.mnemonic();
    const bool isPlainFloat = mnemonic.type == Type::F32 && mnemonic.modifiers == 0;
    switch (mnemonic.opcode) {
      case Opcode::And:
      case Opcode::Or:
      case Opcode::Xor: return bitwise(mnemonic.opcode, of(term[0]), of(term[1]));
      case Opcode::Not: return bitwise(Opcode::Xor, of(term[0]), Range::only(maskOf(term.width())));
      case Opcode::Copysign: return bitwise(Opcode::Or, masked(of(term[0]), kSignBit), masked(of(term[1]), ~kSignBit));
      case Opcode::Cvt:
        if (!term.isInteger(Opcode::Cvt) || !isInteger(mnemonic.sourceType)) return std::nullopt;
        return masked(extended(of(term[0]), mnemonic.sourceType), maskOf(term.width()));
      case Opcode::Abs: return isPlainFloat ? withSignChanged(of(term[0]), Opcode::And, ~kSignBit) : operation(term);
      case Opcode::Neg: return isPlainFloat ? withSignChanged(of(term[0]), Opcode::Xor, kSignBit) : operation(term);
      default: return operation(term);
    }
  }

  std::optional<Range> operation(const Term& term) {
    boost::container::static_vector<Range, 3> sources;
    for (size_t index = 0; index < term.sourceCount(); ++index) sources.push_back(of(term[index]));
    const bool isCompare = term.is(Opcode::Setp) || term.is(Opcode::Set);
    if (isCompare && sources.size() != 2) return std::nullopt;
    // Only its kind decides how a float compares with itself.
    if (isCompare && term[0] == term[1] && term.mnemonic().type == Type::F32 && hasOneKind(sources[0])) {
      sources[0] = sources[1] = Range::only(sources[0].least);
    }
    if (std::ranges::count(sources, false, &Range::isConstant) > 1) return std::nullopt;
    return Operation(term.mnemonic(), {sources.data(), sources.size()}).result();
  }

  std::span<const RangedInput> inputs_;
  unsigned steps_ = 0;
};

void forEachSourcePassedOn(const Term& term, const auto& visit) {
  using enum Opcode;
  if (const auto choice = Choice::of(term)) {
    for (const Choice::Node& node : choice->nodes()) {
      if (!node.isCondition()) visit(node.term);
    }
  } else if (term.is(And) || term.is(Or) || term.isInteger(Min) || term.isInteger(Max) || term.isInteger(Cvt)) {
    for (size_t index = 0; index < term.sourceCount(); ++index) visit(term[index]);
  }
}

}  // namespace

uint32_t Range::varyingBits() const { return maskOf(static_cast<unsigned>(std::bit_width(least ^ most))); }

bool Range::copies(const Range& input, uint32_t bits) const {
  const uint32_t sharedConstants = ~(varyingBits() | input.varyingBits() | (least ^ input.least));
  return ((copiedBits | sharedConstants) & bits) == bits;
}

bool floats::isWithin(const Range& kind, const Range& range) {
  return withSign(kind, range.least & kSignBit).contains(range);
}

Range rangeOf(const Term& term, std::initializer_list<RangedInput> inputs) { return RangeRun(inputs).of(term); }

boost::container::static_vector<Term, 8> possibleInputs(const Term& term) {
  boost::container::static_vector<Term, 8> inputs;
  if (term.constant()) return inputs;
  const auto include = [&](const Term& source) {
    const bool isNew = !source.constant() && std::ranges::count(inputs, source) == 0;
    if (isNew && source.dominates(term) && inputs.size() < inputs.capacity()) inputs.push_back(source);
  };
  forEachSourcePassedOn(term, include);
  for (size_t next = 0; next < inputs.size();) forEachSourcePassedOn(inputs[next++], include);
  return inputs;
}

}  // namespace ptxopt::ir
