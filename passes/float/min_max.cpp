// Replaces compares and selects of two floats by the min or max that gives the same bits:
//   a != a ? a : (a > b ? a : b)   =>   max.NaN a, b
// Such code sees only how a and b are ordered, so it is run on one sample of each way that they can be, and compared
// with each form of min and max. Samples that cannot occur, and bits that nothing looks at, do not count.
#include <algorithm>

#include "ir/choice.h"
#include "ir/evaluator.h"
#include "passes/float/float.h"
#include "passes/float/float_facts.h"
#include "passes/float/results.h"
#include "passes/float/spellings.h"

namespace ptxopt::passes {
namespace {

using ir::Choice;
using ir::Opcode;
using ir::Position;
using ir::Type;

constexpr unsigned kDeepest = 5;
constexpr uint64_t kTwo = 0x40000000;
constexpr uint64_t kThree = 0x40400000;

bool isNan(uint64_t bits) { return (bits & kMagnitudeBits) > kExponentBits; }

bool isFloatCompare(const Term& term) {
  return term.is(Opcode::Setp, Type::F32) && !term.mnemonic().has(ir::Modifier::Ftz);
}

bool isPredicateLogic(const Term& term) { return term.definition() != nullptr && term.mnemonic().type == Type::Pred; }

// The first compare of two different floats that the term depends on.
std::optional<Term> findComparison(const Term& term, unsigned depth) {
  if (depth == kDeepest) return std::nullopt;
  if (isFloatCompare(term) || isMinOrMax(term)) {
    return term[0] == term[1] || matchNanTest(term) ? std::nullopt : std::optional(term);
  }
  for (size_t source = 0; isPredicateLogic(term) && source < term.sourceCount(); ++source) {
    if (const auto found = findComparison(term[source], depth + 1)) return found;
  }
  const auto choice = Choice::of(term);
  if (!choice) return std::nullopt;
  // A condition that tests x for NaN leaves the order to the alternatives other than x.
  const auto nanTest = matchNanTest(choice->nodes()[0].term);
  for (const Choice::Node& node : choice->nodes()) {
    if (!node.isCondition() && (!nanTest || node.term == nanTest->x)) continue;
    if (const auto found = findComparison(node.term, depth + 1)) return found;
  }
  return std::nullopt;
}

struct Sample {
  uint64_t a;
  uint64_t b;
};

// The compares and selects between two floats and a result.
struct Network {
  // Nothing if the term depends on more than the order of a and b.
  [[nodiscard]] std::optional<uint64_t> run(const Term& term, Sample sample, unsigned depth = 0) const {
    if (term == a || term == b) return term == a ? sample.a : sample.b;
    if (const auto bits = term.constant()) return isNan(*bits) || term.width() == 1 ? bits : std::nullopt;
    if (depth == kDeepest) return std::nullopt;
    if (const auto choice = Choice::of(term)) {
      const auto chosen = choice->choose([&](const Term& condition) {
        const auto bit = run(condition, sample, depth + 1);
        return bit ? std::optional(*bit != 0) : std::nullopt;
      });
      return chosen ? run(*chosen, sample, depth + 1) : std::nullopt;
    }
    if (const auto test = matchNanTest(term)) {
      const auto x = run(test->x, sample, depth + 1);
      return x ? std::optional<uint64_t>(isNan(*x) == test->holdsForNan) : std::nullopt;
    }
    if (isFloatCompare(term) || isPredicateLogic(term) ||
        (isMinOrMax(term) && !term.mnemonic().has(ir::Modifier::Ftz))) {
      return evaluate(term, sample, depth);
    }
    // `a + b` is how some code spells a NaN.
    const auto sum = term.is(Opcode::Add, Type::F32) ? evaluate(term, sample, depth) : std::nullopt;
    return sum && isNan(*sum) ? sum : std::nullopt;
  }

  [[nodiscard]] std::optional<uint64_t> evaluate(const Term& term, Sample sample, unsigned depth) const {
    boost::container::small_vector<uint64_t, 3> sources;
    for (size_t index = 0; index < term.sourceCount(); ++index) {
      const auto source = run(term[index], sample, depth + 1);
      if (!source) return std::nullopt;
      sources.push_back(*source);
    }
    const auto result = ir::evaluate(term.mnemonic(), {sources.data(), sources.size()});
    if (!result) return std::nullopt;
    return term.resultIndex() == 0 ? result->value : uint64_t{result->second ? 1U : 0U};
  }

  Term a;
  Term b;
};

class MinMaxSelection {
 public:
  explicit MinMaxSelection(PassContext& context) : context_(context), facts_(context) {}

  void visit(const Term& result) {
    if (!selectNanClamp(result)) selectOrdering(result);
  }

 private:
  static constexpr std::string_view kOtherResult = "it treats a NaN in another way";

  // x != x ? x : min(max(x, a), b)   =>   min.NaN(max.NaN(x, a), b), if a and b are never NaN
  bool selectNanClamp(const Term& result) {
    const auto choice = Choice::of(result);
    const auto test = choice && choice->nodes().size() == 3 ? matchNanTest(choice->nodes()[0].term) : std::nullopt;
    if (!test) return false;
    const auto chosenFor = [&](bool nan) {
      return *choice->choose([&](const Term&) { return nan == test->holdsForNan; });
    };
    const Term outer = chosenFor(false);
    if (chosenFor(true) != test->x || !context_.target().supports(ir::gates::kMinMaxNaN)) return false;
    const auto second = matchBound(outer, result, [](const Term& at) { return isMinOrMax(at) && at.hasOneUse(); });
    const auto first =
        second ? matchBound(second->source, result, [&](const Term& at) { return at == test->x; }) : second;
    if (!first || !canRedefine(context_, result)) return false;
    if (facts_.classes().mayBe(test->x, FloatClasses::OtherNan) && facts_.demands().needsNanBits(result.value())) {
      return false;
    }

    Rewriter& rewriter = context_.rewriter;
    const Position place = placeOf(result);
    const auto formOf = [](const Term& term) { return term.is(Opcode::Min) ? "min.NaN.f32" : "max.NaN.f32"; };
    const ir::Operand inner = rewriter.compute(place, formOf(second->source),
                                               {rewriter.use(test->x, place), rewriter.use(first->limit, place)});
    redefine(context_, result, formOf(outer), {inner, rewriter.use(second->limit, place)});
    context_.count("float.min-max");
    context_.remark(true, place, "test for NaN around a clamp made .NaN");
    return true;
  }

  struct Bound {
    Term source;
    Term limit;
  };

  // A plain min or max of a source that passes the test, and a limit that is never NaN and at hand for the result.
  std::optional<Bound> matchBound(const Term& term, const Term& result, const auto& test) {
    if (!isMinOrMax(term) || term.mnemonic().modifiers != 0) return std::nullopt;
    for (const auto& [source, limit] : term.eitherOrder()) {
      if (test(source) && limit.dominates(result) && !facts_.classes().mayBe(limit, FloatClasses::Nans)) {
        return Bound{.source = source, .limit = limit};
      }
    }
    return std::nullopt;
  }

  void selectOrdering(const Term& result) {
    const auto comparison = findComparison(result, 0);
    if (!comparison) return;
    const Network network{.a = (*comparison)[0], .b = (*comparison)[1]};
    const auto below = network.run(result, {.a = kTwo, .b = kThree});
    if (!below || isNan(*below) || below != network.run(result, {.a = kThree, .b = kTwo})) return;
    if (!network.a.dominates(result) || !network.b.dominates(result)) return;

    Rewriter& rewriter = context_.rewriter;
    const Position place = placeOf(result);
    const std::string opcode = below == kTwo ? "min" : "max";
    std::string_view obstacle = kOtherResult;
    for (const std::string& form : {opcode + ".f32", opcode + ".NaN.f32"}) {
      const std::string_view found = findObstacle(result, network, context_.module.mnemonics[form]);
      if (found.empty()) {
        redefine(context_, result, form, {rewriter.use(network.a, place), rewriter.use(network.b, place)});
        context_.count("float.min-max");
        return context_.remark(true, place, "compare and select made " + form);
      }
      if (obstacle == kOtherResult) obstacle = found;
    }
    context_.remark(false, place, "compare and select not made " + opcode + ": " + std::string(obstacle));
  }

  // Empty if the form can take the result's place.
  std::string_view findObstacle(const Term& result, const Network& network, const ir::Mnemonic& form) {
    if (const std::string_view difference = findDifference(result, network, form); !difference.empty()) {
      return difference;
    }
    if (form.has(ir::Modifier::NaN) && !context_.target().supports(ir::gates::kMinMaxNaN)) {
      return ".NaN needs .version 7.0 and .target sm_80";
    }
    if (!form.has(ir::Modifier::NaN) && mayBecomeSaturation(network, form)) return "ptxas would take it for .sat";
    return canRedefine(context_, result) ? "" : "ptxas might then fuse another multiply and add";
  }

  // Empty if no sample shows one that matters.
  std::string_view findDifference(const Term& result, const Network& network, const ir::Mnemonic& form) {
    bool changesNan = false;
    bool changesZero = false;
    for (const uint64_t a : samplesOf(network.a, 0x7fc00001)) {
      for (const uint64_t b : samplesOf(network.b, 0xffc00002)) {
        const auto wanted = network.run(result, {.a = a, .b = b});
        const uint64_t given = ir::evaluate(form, std::array{a, b}).value_or(ir::Evaluation{}).value;
        if (wanted == given) continue;
        const bool areNans = wanted && isNan(*wanted) && isNan(given);
        const bool areZeros = wanted && ((*wanted | given) & kMagnitudeBits) == 0;
        if (!areNans && !areZeros) return kOtherResult;
        (areNans ? changesNan : changesZero) = true;
      }
    }
    if (changesZero && facts_.demands().needsZeroSign(result.value())) return "the sign of a zero would change";
    return changesNan && facts_.demands().needsNanBits(result.value())
               ? "the bits of a NaN would change; see --relaxed-nans"
               : "";
  }

  std::vector<uint64_t> samplesOf(const Term& term, uint64_t otherNan) {
    using enum FloatClasses::Class;
    std::vector<uint64_t> samples{kTwo, kThree};
    for (const auto& [kind, bits] : std::initializer_list<std::pair<unsigned, uint64_t>>{
             {PositiveZero, 0}, {NegativeZero, kSignBit}, {Canonical, kCanonicalNan}, {OtherNan, otherNan}}) {
      if (facts_.classes().mayBe(term, kind)) samples.push_back(bits);
    }
    return samples;
  }

  // ptxas turns max(min(x, 1), 0) into .sat, which gives 0 for a NaN and not 1.
  bool mayBecomeSaturation(const Network& network, const ir::Mnemonic& form) {
    const Term& other = network.a.constant() ? network.b : network.a;
    const auto bound = network.a.constant() ? network.a.constant() : network.b.constant();
    if (form.opcode == Opcode::Max) return bound == 0 && other.is(Opcode::Min);
    return bound == kOne && facts_.classes().mayBe(other, FloatClasses::Nans);
  }

  PassContext& context_;
  FloatFacts facts_;
};

}  // namespace

void selectMinMax(PassContext& context) {
  const auto comparesFloats = [](const ir::Statement& at) {
    return ((at.is(Opcode::Setp) || at.is(Opcode::Testp)) && at.type() == Type::F32) || isMinOrMax(at);
  };
  if (!context.target().supports(ir::gates::kSubnormals)) return;
  if (std::ranges::none_of(context.function.body, comparesFloats)) return;
  MinMaxSelection selection(context);
  for (const Term& choice : findChoices(context)) selection.visit(choice);
}

}  // namespace ptxopt::passes
