// copysign(a ^ b, min(|a|, |b|))   =>   min.xorsign.abs a, b
// The sign may be put on in any way: the code is run on each kind of a, b and minimum. The instruction differs only
// in a result that is NaN, to which it gives no sign.
#include <algorithm>

#include "passes/float/float.h"
#include "passes/float/float_facts.h"
#include "passes/float/spellings.h"

namespace ptxopt::passes {
namespace {

using ir::Opcode;
using ir::Position;
using ir::Range;
namespace floats = ir::floats;

constexpr unsigned kFarthestSigning = 3;
constexpr size_t kMostReaders = 4;

// min(|a|, |b|) or max(|a|, |b|)
struct Extreme {
  Term term;
  Term a;
  Term b;
};

class XorsignSelection {
 public:
  explicit XorsignSelection(PassContext& context) : context_(context), facts_(context) {}

  void visit(Position position) {
    const Term term = context_.term(position, 0);
    const auto a = isMinOrMax(term) ? matchMagnitude(term[0]) : std::nullopt;
    const auto b = a ? matchMagnitude(term[1]) : std::nullopt;
    if (a && b) visitReaders({.term = term, .a = *a, .b = *b}, term.value(), 1);
  }

 private:
  void visitReaders(const Extreme& extreme, ir::ValueId id, unsigned distance) {
    const ir::Values& values = context_.analyses.values();
    if (distance > kFarthestSigning || values.users(id).size() > kMostReaders) return;
    for (const Position user : values.users(id)) {
      using enum Opcode;
      const Opcode opcode = context_.function.body[user].opcode();
      if (std::ranges::count(std::array{Copysign, And, Or, Xor, Neg, Abs, Mul, Selp}, opcode) == 0) continue;
      const Term result = context_.term(user, 0);
      if (result.definition() == nullptr) continue;
      hasXorOfSigns(result, extreme) ? rewrite(result, extreme) : visitReaders(extreme, result.value(), distance + 1);
    }
  }

  // Whether the result is the extreme with the sign of a ^ b, or NaN if that is.
  bool hasXorOfSigns(const Term& result, const Extreme& extreme) {
    const auto holdsFor = [&](const Range& a, const Range& b, const Range& magnitude) {
      const Range range =
          ir::rangeOf(result, {{extreme.a, a}, {extreme.b, b}, {.term = extreme.term, .range = magnitude.traced()}});
      if (floats::kNan.contains(magnitude)) return floats::isWithin(floats::kNan, range);
      const bool hasSign = floats::withSign(magnitude, (a.least ^ b.least) & kSignBit).contains(range);
      return range.copies(magnitude, kMagnitudeBits) &&
             (hasSign || (magnitude.most == 0 && !facts_.demands().needsZeroSign(result.value())));
    };
    // Most code fails this, before any analysis is needed.
    if (!holdsFor(floats::kNormal, floats::withSign(floats::kNormal, kSignBit), floats::kNormal)) return false;
    for (const Range& a : facts_.classes().kindsOf(extreme.a)) {
      for (const Range& b : facts_.classes().kindsOf(extreme.b)) {
        if (!holdsFor(a, b, kindOf(extreme, floats::withSign(a, 0), floats::withSign(b, 0)))) return false;
      }
    }
    return true;
  }

  // The kind of the extreme, from those of the two magnitudes.
  static Range kindOf(const Extreme& extreme, const Range& a, const Range& b) {
    const auto [smaller, larger] = std::ranges::minmax({a, b}, {}, &Range::least);
    const ir::Mnemonic& mnemonic = extreme.term.mnemonic();
    const bool takesLarger =
        floats::kNan.contains(larger) ? mnemonic.has(ir::Modifier::NaN) : mnemonic.opcode == Opcode::Max;
    const Range kind = takesLarger ? larger : smaller;
    return mnemonic.has(ir::Modifier::Ftz) && floats::kSubnormal.contains(kind) ? floats::kZero : kind;
  }

  void rewrite(const Term& result, const Extreme& extreme) {
    const Position position = result.position();
    if (!context_.canRewrite(position)) return;
    if (!context_.target().supports(ir::gates::kMinMaxXorsign)) {
      return context_.remark(false, position, ".xorsign.abs needs .version 7.2 and .target sm_86");
    }
    if (facts_.classes().mayBe(extreme.term, FloatClasses::Nans) && facts_.demands().needsNanBits(result.value())) {
      return context_.remark(false, position,
                             "not made .xorsign.abs: the sign of a NaN would change; see --relaxed-nans");
    }
    std::string form = extreme.term.mnemonic().text;
    form.insert(form.find(".f32"), ".xorsign.abs");
    Rewriter& rewriter = context_.rewriter;
    rewriter.recompute(position, form, {rewriter.use(extreme.a, position), rewriter.use(extreme.b, position)});
    context_.count("float.xorsign");
    context_.remark(true, position, "magnitudes and signs made " + form);
  }

  PassContext& context_;
  FloatFacts facts_;
};

}  // namespace

void selectXorsign(PassContext& context) {
  XorsignSelection selection(context);
  for (Position position = 0; position < context.function.body.size(); ++position) {
    if (isMinOrMax(context.function.body[position]) && context.isReachable(position)) selection.visit(position);
  }
}

}  // namespace ptxopt::passes
