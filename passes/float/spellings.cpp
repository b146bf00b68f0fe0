#include "passes/float/spellings.h"

#include <algorithm>

namespace ptxopt::passes {
namespace {

using ir::Opcode;
using ir::Range;
using ir::Type;

bool isFlushingConversion(const ir::Statement& statement) {
  return statement.is(Opcode::Cvt) && statement.mnemonic->text == "cvt.ftz.f32.f32";
}

// Whether `holds(input, result)` for each kind and sign that x can have.
bool holdsForAllKinds(const Term& term, const Term& x, const auto& holds) {
  return std::ranges::all_of(ir::floats::kKinds, [&](const Range& input) {
    return holds(input, ir::rangeOf(term, {{.term = x, .range = input.traced()}}));
  });
}

bool isFlushOf(const Term& term, const Term& x) {
  return holdsForAllKinds(term, x, [](const Range& input, const Range& result) {
    const bool isTiny = (input.most & kMagnitudeBits) < kSmallestNormal;
    return isTiny ? Range::only(input.least & kSignBit).contains(result) : result.copies(input, UINT32_MAX);
  });
}

}  // namespace

bool isMinOrMax(const ir::Statement& statement) {
  return (statement.is(Opcode::Min) || statement.is(Opcode::Max)) && statement.type() == Type::F32 &&
         statement.operands.size() == 3 && !statement.has(ir::Modifier::Abs);
}

std::optional<Term> matchMagnitude(const Term& term) {
  if (term.is(Opcode::Abs, Type::F32) && term.mnemonic().modifiers == 0) return term[0];
  return term.is(Opcode::And, Type::B32) ? term.sourceBeside(kMagnitudeBits) : std::nullopt;
}

std::optional<NanTest> matchNanTest(const Term& test) {
  if (!test.is(Opcode::Setp) && !test.is(Opcode::Testp)) return std::nullopt;
  // x is compared with itself, or with infinity.
  if (test.is(Opcode::Setp) && test[0] != test[1] && test[1].constant().value_or(0) < kExponentBits) {
    return std::nullopt;
  }
  const Term x = matchMagnitude(test[0]).value_or(test[0]);
  if (x.width() != 32) return std::nullopt;
  for (const bool holdsForNan : {true, false}) {
    const auto agrees = [&](const Range& input, const Range& result) {
      return Range::only(ir::floats::isWithin(ir::floats::kNan, input) == holdsForNan ? 1 : 0).contains(result);
    };
    if (holdsForAllKinds(test, x, agrees)) return NanTest{.x = x, .holdsForNan = holdsForNan};
  }
  return std::nullopt;
}

bool mayTestForSubnormal(const ir::Statement& statement) {
  switch (statement.opcode()) {
    case Opcode::Cvt: return statement.has(ir::Modifier::Ftz) && isFlushingConversion(statement);
    case Opcode::Testp: return statement.has(ir::Modifier::Subnormal) || statement.has(ir::Modifier::Normal);
    case Opcode::And: return statement.operands[2].isImmediate(kExponentBits);
    case Opcode::Bfe:
    case Opcode::Shr: return statement.operands[2].isImmediate(23);
    case Opcode::Set:
    case Opcode::Setp: {
      const ir::Operand& limit = statement.operands[statement.slot(0).size() + 1];
      if (limit.isImmediate(0)) return statement.has(ir::Modifier::Ftz);
      // A magnitude may have been doubled, or made one less.
      return limit.isImmediate() && limit.bits >= kSmallestNormal - 2 && limit.bits <= 2 * kSmallestNormal;
    }
    default: return false;
  }
}

std::optional<Term> matchFlush(const Term& term) {
  if (term.width() != 32) return std::nullopt;
  if (term.is(Opcode::Cvt)) {
    const bool flushes = isFlushingConversion(*term.definition()) && term[0].dominates(term);
    return flushes ? std::optional(term[0]) : std::nullopt;
  }
  // A constant mask treats all numbers alike.
  const bool chooses =
      term.definition() == nullptr || term.is(Opcode::Selp) || (term.is(Opcode::And) && !term[1].constant());
  if (!chooses) return std::nullopt;
  for (const Term& x : ir::possibleInputs(term)) {
    if (x.width() == 32 && isFlushOf(term, x)) return x;
  }
  return std::nullopt;
}

}  // namespace ptxopt::passes
