// Replaces compares and selects of two floats by the min or max that gives the same bits:
//   a != a ? a : (a > b ? a : b)   =>   max.NaN a, b
// Such code sees only how a and b are ordered, so it is run on one sample of each way that they can be, and compared
// with each form of min and max. Samples that cannot occur, and bits that nothing looks at, do not count.
#include <algorithm>

#include "ir/evaluator.h"
#include "passes/float/float.h"
#include "passes/float/float_facts.h"
#include "passes/float/spellings.h"

namespace ptxopt::passes {
namespace {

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

// The first compare of two different floats that the term depends on.
std::optional<Term> findComparison(const Term& term, unsigned depth) {
  if (term.definition() == nullptr || depth == kDeepest) return std::nullopt;
  const bool orders = isFloatCompare(term) || term.is(Opcode::Min, Type::F32) || term.is(Opcode::Max, Type::F32);
  if (orders && term[0] != term[1]) return term;
  const bool isLogic = term.mnemonic().type == Type::Pred;
  if (!isLogic && !term.is(Opcode::Selp)) return std::nullopt;
  // A select's condition comes first. One that tests for NaN alone leaves the order to the other arm.
  const size_t sources = term.definition()->operands.size() - 1;
  const std::optional<Term> tested = !isLogic && isFloatCompare(term[2]) ? std::optional(term[2][0]) : std::nullopt;
  for (size_t source = sources; source-- > 0;) {
    if (tested == term[source]) continue;
    if (const auto found = findComparison(term[source], depth + 1)) return found;
  }
  return std::nullopt;
}

struct Sample {
  uint64_t a;
  uint64_t b;
};

class Network {
 public:
  Network(const Term& a, const Term& b) : a_(a), b_(b) {}

  // Nothing if the term depends on more than the order of a and b.
  [[nodiscard]] std::optional<uint64_t> run(const Term& term, Sample sample, unsigned depth = 0) const {
    if (term == a_ || term == b_) return term == a_ ? sample.a : sample.b;
    if (const auto bits = term.constant()) return isNan(*bits) || term.width() == 1 ? bits : std::nullopt;
    if (term.definition() == nullptr || depth == kDeepest) return std::nullopt;
    const ir::Mnemonic& mnemonic = term.mnemonic();
    const bool orders = (term.is(Opcode::Min, Type::F32) || term.is(Opcode::Max, Type::F32)) &&
                        (mnemonic.modifiers == 0 || mnemonic.text.find(".NaN.f32") == 3);
    const bool testsNan = term.is(Opcode::Testp, Type::F32) &&
                          (mnemonic.has(ir::Modifier::Number) || mnemonic.has(ir::Modifier::NotANumber));
    // `a + b` is how some code spells a NaN.
    const bool spreadsNan = term.is(Opcode::Add, Type::F32) && !mnemonic.has(ir::Modifier::Sat);
    if (!orders && !testsNan && !spreadsNan && !isFloatCompare(term) && !term.is(Opcode::Selp) &&
        mnemonic.type != Type::Pred)
      return std::nullopt;

    boost::container::small_vector<uint64_t, 3> sources;
    const size_t count = term.definition()->operands.size() - term.definition()->slot(0).size();
    if (term.is(Opcode::Selp)) {
      const auto condition = run(term[2], sample, depth + 1);
      return condition ? run(term[*condition != 0 ? 0 : 1], sample, depth + 1) : std::nullopt;
    }
    for (size_t index = 0; index < count; ++index) {
      const auto source = run(term[index], sample, depth + 1);
      if (!source) return std::nullopt;
      sources.push_back(*source);
    }
    const auto result = ir::evaluate(mnemonic, {sources.data(), sources.size()});
    if (!result || (spreadsNan && !isNan(result->value))) return std::nullopt;
    return term.resultIndex() == 0 ? result->value : uint64_t{result->second ? 1U : 0U};
  }

 private:
  Term a_;
  Term b_;
};

class MinMaxSelection {
 public:
  explicit MinMaxSelection(PassContext& context) : context_(context) {}

  void visit(Position position) {
    const Term root = context_.term(position, 0);
    const auto comparison = findComparison(root, 0);
    if (!comparison) return;
    const Term a = (*comparison)[0];
    const Term b = (*comparison)[1];
    const Network network(a, b);
    const auto below = network.run(root, {kTwo, kThree});
    const auto above = network.run(root, {kThree, kTwo});
    if (!below || below != above || isNan(*below) || a.value() == ir::Values::kUndefined ||
        b.value() == ir::Values::kUndefined)
      return;

    const std::string opcode = below == kTwo ? "min" : "max";
    std::string_view obstacle;
    for (const std::string& form : {opcode + ".f32", opcode + ".NaN.f32"}) {
      const std::string_view found = findObstacle(root, a, b, context_.module.mnemonics[form]);
      if (found.empty()) {
        context_.rewriter.recompute(position, form,
                                    {context_.rewriter.use(a, position), context_.rewriter.use(b, position)});
        context_.count("float.min-max");
        return context_.remark(true, position, "compare and select made " + form);
      }
      if (obstacle.empty() || obstacle == kOtherResult) obstacle = found;
    }
    context_.remark(false, position, "compare and select not made " + opcode + ": " + std::string(obstacle));
  }

 private:
  static constexpr std::string_view kOtherResult = "it treats a NaN in another way";

  std::vector<uint64_t> specialValuesOf(const Term& term, uint64_t otherNan) {
    using enum FloatClasses::Class;
    if (!classes_) classes_.emplace(context_);
    std::vector<uint64_t> samples{kTwo, kThree};
    for (const auto& [kind, bits] : std::initializer_list<std::pair<unsigned, uint64_t>>{
             {PositiveZero, 0}, {NegativeZero, kSignBit}, {Canonical, kCanonicalNan}, {OtherNan, otherNan}}) {
      if (classes_->mayBe(term, kind)) samples.push_back(bits);
    }
    return samples;
  }

  // Empty if the form can take the root's place.
  std::string_view findObstacle(const Term& root, const Term& a, const Term& b, const ir::Mnemonic& form) {
    const Network network(a, b);
    const auto demands = [&]() -> const FloatDemands& { return demands_ ? *demands_ : demands_.emplace(context_); };
    std::string_view obstacle;
    for (const uint64_t first : specialValuesOf(a, 0x7fc00001)) {
      for (const uint64_t second : specialValuesOf(b, 0xffc00002)) {
        const auto wanted = network.run(root, {first, second});
        const uint64_t given = ir::evaluate(form, std::array{first, second}).value_or(ir::Evaluation{}).value;
        if (wanted == given) continue;
        if (wanted && isNan(*wanted) && isNan(given)) {
          if (obstacle.empty() && demands().needsNanBits(root.value()))
            obstacle = "the bits of a NaN would change; see --relaxed-nans";
        } else if (wanted && ((*wanted | given) & kMagnitudeBits) == 0) {
          if (demands().needsZeroSign(root.value())) obstacle = "the sign of a zero would change";
        } else {
          return kOtherResult;
        }
      }
    }
    if (!obstacle.empty()) return obstacle;
    if (form.has(ir::Modifier::NaN) && !context_.target().supports(ir::gates::kMinMaxNaN))
      return ".NaN needs .version 7.0 and .target sm_80";
    if (!form.has(ir::Modifier::NaN) && mayBecomeSaturation(a, b, form)) return "ptxas would take it for .sat";
    return context_.canRewrite(root.position()) ? "" : "ptxas might then fuse another multiply and add";
  }

  // ptxas turns max(min(x, 1), 0) into .sat, which gives 0 for a NaN and not 1.
  [[nodiscard]] bool mayBecomeSaturation(const Term& a, const Term& b, const ir::Mnemonic& form) const {
    const Term& other = a.constant() ? b : a;
    const auto bound = a.constant() ? a.constant() : b.constant();
    if (form.opcode == Opcode::Max) return bound == 0 && other.is(Opcode::Min);
    return bound == kOne && classes_ && classes_->mayBe(other, FloatClasses::Nans);
  }

  PassContext& context_;
  std::optional<FloatClasses> classes_;
  std::optional<FloatDemands> demands_;
};

}  // namespace

void selectMinMax(PassContext& context) {
  const std::vector<ir::Statement>& body = context.function.body;
  const auto comparesFloats = [](const ir::Statement& at) {
    return (at.is(Opcode::Setp) || at.is(Opcode::Testp)) && at.type() == Type::F32;
  };
  if (std::ranges::none_of(body, comparesFloats)) return;
  MinMaxSelection selection(context);
  for (Position position = 0; position < body.size(); ++position) {
    if (body[position].is(Opcode::Selp) && ir::bitWidth(body[position].type()) == 32 && context.isReachable(position))
      selection.visit(position);
  }
}

}  // namespace ptxopt::passes
