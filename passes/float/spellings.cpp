#include "passes/float/spellings.h"

namespace ptxopt::passes {
namespace {

using ir::Comparison;
using ir::Opcode;
using ir::Type;

// A predicate that tells the subnormal values of `source` from the normal, infinite and NaN ones. Zeros may fall on
// either side, since flushing them changes nothing.
struct TinyTest {
  Term source;
  bool holdsIfTiny;
};

// A number that grows with the magnitude of `source`. It is below `edge` if that is subnormal, and not if it is larger.
struct Measure {
  Term source;
  uint64_t edge;
  uint64_t lowestEdge;  // From here to `edge` there are no such numbers.
};

std::optional<Measure> matchMeasure(const Term& term) {
  if (term.width() != 32) return std::nullopt;
  if (term.is(Opcode::And)) {
    if (const auto x = term.sourceBeside(kExponentBits)) return Measure{*x, kSmallestNormal, 1};
    if (const auto x = term.sourceBeside(kMagnitudeBits)) return Measure{*x, kSmallestNormal, kSmallestNormal};
    const auto shifted = term.sourceBeside(0xff);
    if (shifted && shifted->is(Opcode::Shr) && (*shifted)[1].constant() == 23) return Measure{(*shifted)[0], 1, 1};
  }
  if (term.is(Opcode::Bfe, Type::U32) && term[1].constant() == 23 && term[2].constant() == 8)
    return Measure{term[0], 1, 1};
  // The bits of a NaN from `abs` are not fixed, but they are those of some NaN.
  if (term.is(Opcode::Abs, Type::F32) && term.mnemonic().modifiers == 0)
    return Measure{term[0], kSmallestNormal, kSmallestNormal};
  return std::nullopt;
}

std::optional<TinyTest> matchIntegerTest(const Term& test, uint64_t limit) {
  using enum Comparison;
  const Comparison comparison = test.mnemonic().comparison;
  Term number = test[0];
  const bool isSigned = ir::isSigned(test.mnemonic().type);
  // The test tells numbers below `edge` from the others.
  uint64_t edge = limit + (comparison == Lt || comparison == Ge ? 0 : 1);
  if ((comparison == Eq || comparison == Ne) && (limit != 0 || number.is(Opcode::Abs))) return std::nullopt;
  const bool holdsIfBelow = comparison == Lt || comparison == Le || comparison == Eq;
  // Less one, zero wraps to the top: LLVM's test for a subnormal that is not zero.
  if (const auto inner = number.isInteger(Opcode::Add) ? number.sourceBeside(UINT32_MAX) : std::nullopt) {
    if (isSigned || !inner->is(Opcode::And) || !inner->sourceBeside(kMagnitudeBits)) return std::nullopt;
    number = *inner;
    ++edge;
  }
  if (number.is(Opcode::Shl, Type::B32) && number[1].constant() == 1 && !isSigned) {
    const bool fits = edge == 2 * kSmallestNormal || edge == (2 * kSmallestNormal) - 1;
    return fits ? std::optional(TinyTest{number[0], holdsIfBelow}) : std::nullopt;
  }
  const auto measure = matchMeasure(number);
  if (!measure || edge < measure->lowestEdge || edge > measure->edge || (isSigned && number.is(Opcode::Abs)))
    return std::nullopt;
  return TinyTest{measure->source, holdsIfBelow};
}

// A NaN has to fall with the large values.
std::optional<TinyTest> matchFloatTest(const Term& test, uint64_t limit) {
  using enum Comparison;
  const Comparison comparison = test.mnemonic().comparison;
  if (test.mnemonic().has(ir::Modifier::Ftz) && limit == 0 && (comparison == Eq || comparison == Neu))
    return TinyTest{test[0], comparison == Eq};
  const auto source = matchMagnitude(test[0]);
  const bool fits = limit == kSmallestNormal ? comparison == Lt || comparison == Geu
                                             : limit == kSmallestNormal - 1 && (comparison == Le || comparison == Gtu);
  if (!source || !fits) return std::nullopt;
  return TinyTest{*source, comparison == Lt || comparison == Le};
}

std::optional<TinyTest> matchTinyTest(const Term& test) {
  if (test.is(Opcode::Not) && !test[0].is(Opcode::Not)) {
    auto inner = matchTinyTest(test[0]);
    if (inner) inner->holdsIfTiny = !inner->holdsIfTiny;
    return inner;
  }
  if (test.is(Opcode::Testp, Type::F32) && test.mnemonic().has(ir::Modifier::Subnormal)) return TinyTest{test[0], true};
  if (!test.is(Opcode::Setp) || test.definition()->operands.size() != 3 || ir::bitWidth(test.mnemonic().type) != 32)
    return std::nullopt;
  const auto limit = test[1].constant();
  if (!limit) return std::nullopt;
  if (ir::isInteger(test.mnemonic().type)) return matchIntegerTest(test, *limit);
  return test.mnemonic().type == Type::F32 ? matchFloatTest(test, *limit) : std::nullopt;
}

// For a predicate that tests the sign bit of x, whether it holds if that is set.
std::optional<bool> matchSignTest(const Term& test, const Term& x) {
  using enum Comparison;
  if (!test.isInteger(Opcode::Setp) || test.definition()->operands.size() != 3 || !test[1].constant())
    return std::nullopt;
  const Comparison comparison = test.mnemonic().comparison;
  if (test[0] == x && test.mnemonic().type == Type::S32) {
    if (comparison == Lt && test[1].constant() == 0) return true;
    if (comparison == Gt && test[1].constant() == UINT32_MAX) return false;
  }
  const Term bit = test[0].is(Opcode::And) ? test[0].sourceBeside(1).value_or(test[0]) : test[0];
  const bool isSignBit = bit.is(Opcode::Shr, Type::U32) && bit[0] == x && bit[1].constant() == 31;
  if (!isSignBit || (comparison != Eq && comparison != Ne) || test[1].constant() > 1) return std::nullopt;
  return (comparison == Eq) == (test[1].constant() == 1);
}

// Whether the term is the zero with the sign of x, when x is subnormal or zero.
bool isZeroLike(const Term& term, const Term& x) {
  if (term.is(Opcode::And)) return term.sourceBeside(kSignBit) == x;
  if (term.is(Opcode::Copysign, Type::F32))
    return term[0] == x && (term[1].constant().value_or(1) & kMagnitudeBits) == 0;
  if (term.is(Opcode::Mul, Type::F32)) return term.sourceBeside(0) == x && !term.mnemonic().has(ir::Modifier::Sat);
  if (!term.is(Opcode::Selp)) return false;
  // LLVM 14 and 19 spell copysign as a select.
  const auto holdsIfNegative = matchSignTest(term[2], x);
  return holdsIfNegative && term[*holdsIfNegative ? 0 : 1].constant() == kSignBit &&
         term[*holdsIfNegative ? 1 : 0].constant() == 0;
}

}  // namespace

bool isFlushingConversion(const ir::Statement& statement) {
  return statement.is(Opcode::Cvt) && statement.mnemonic->text == "cvt.ftz.f32.f32";
}

std::optional<Term> matchMagnitude(const Term& term) {
  if (term.is(Opcode::Abs, Type::F32) && term.mnemonic().modifiers == 0) return term[0];
  return term.is(Opcode::And, Type::B32) ? term.sourceBeside(kMagnitudeBits) : std::nullopt;
}

std::optional<Term> matchFlush(const Term& term) {
  if (term.width() != 32) return std::nullopt;
  if (term.is(Opcode::Cvt)) return isFlushingConversion(*term.definition()) ? std::optional(term[0]) : std::nullopt;
  // tiny ? x & sign : x
  if (term.is(Opcode::Selp)) {
    const auto test = matchTinyTest(term[2]);
    if (!test || term[test->holdsIfTiny ? 1 : 0] != test->source) return std::nullopt;
    return isZeroLike(term[test->holdsIfTiny ? 0 : 1], test->source) ? std::optional(test->source) : std::nullopt;
  }
  // x & (tiny ? sign : all)
  if (!term.is(Opcode::And)) return std::nullopt;
  for (const auto& [x, mask] : term.eitherOrder()) {
    const auto test = mask.is(Opcode::Selp) ? matchTinyTest(mask[2]) : std::nullopt;
    if (test && test->source == x && mask[test->holdsIfTiny ? 0 : 1].constant() == kSignBit &&
        mask[test->holdsIfTiny ? 1 : 0].constant() == UINT32_MAX) {
      return x;
    }
  }
  return std::nullopt;
}

}  // namespace ptxopt::passes
