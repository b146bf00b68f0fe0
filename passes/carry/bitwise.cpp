#include "passes/carry/bitwise.h"

#include <bit>

#include "passes/carry/sign_bit.h"

namespace ptxopt::passes::carry {
namespace {

uint64_t fold(Operation operation, uint64_t a, uint64_t b) {
  if (operation == Operation::And) return a & b;
  return operation == Operation::Or ? a | b : a ^ b;
}

uint64_t smear(Integer max) { return (uint64_t{1} << std::bit_width(static_cast<uint64_t>(max))) - 1; }

}  // namespace

std::optional<Choice> asLinearChoice(Algebra& algebra, Word word) {
  const Column& column = algebra.column(word.column());
  if (!column.sumRange.isTwoValued()) return std::nullopt;
  Sum offset{.low = *column.sum, .range = {0, 1}};
  offset.low.constant -= static_cast<int64_t>(column.sumRange.min);
  const uint64_t flip = word.isComplement() ? algebra.allOnes() : 0;
  return Choice{.condition = algebra.bitOf(std::move(offset)),
                .ifTrue = algebra.constant(static_cast<uint64_t>(column.sumRange.max) ^ flip),
                .ifFalse = algebra.constant(static_cast<uint64_t>(column.sumRange.min) ^ flip)};
}

unsigned Bitwise::emptyLowBits(Word word) const {
  const Application* funnel = algebra_.applicationOf(word, Operation::Funnel);
  return funnel != nullptr && Word{funnel->a} == Word{} ? algebra_.wordBits() - funnel->c : 0;
}

std::optional<Choice> Bitwise::asChoice(Word word) {
  const Application* select = algebra_.applicationOf({2 * word.column()}, Operation::Select);
  if (select == nullptr) return asLinearChoice(algebra_, word);
  const auto arm = [&](uint32_t id) { return word.isComplement() ? algebra_.complement({id}) : Word{id}; };
  return Choice{.condition = {select->c}, .ifTrue = arm(select->a), .ifFalse = arm(select->b)};
}

std::optional<Choice> Bitwise::asTwoValued(Word word) {
  const auto choice = asChoice(word);
  return choice && algebra_.constantOf(choice->ifTrue) && algebra_.constantOf(choice->ifFalse) ? choice : std::nullopt;
}

Word Bitwise::assuming(Bit condition, Word word) {
  const auto choice = asChoice(word);
  if (!choice || choice->condition.column() != condition.column()) return word;
  return choice->condition == condition ? choice->ifTrue : choice->ifFalse;
}

// Whether the word is `value`, if all that it can be otherwise is `other`.
std::optional<Bit> Bitwise::isEqualTo(Word word, Word value, Word other) {
  if (word == value || word == other) return word == value ? kTrue : kFalse;
  const auto choice = asTwoValued(word);
  if (!choice || std::minmax(choice->ifTrue, choice->ifFalse) != std::minmax(value, other)) return std::nullopt;
  return choice->ifTrue == value ? choice->condition : !choice->condition;
}

std::optional<Bit> Bitwise::areEqual(Word a, Word b) {
  if (algebra_.constantOf(a) && algebra_.constantOf(b)) return valueOf(a) == valueOf(b) ? kTrue : kFalse;
  if (algebra_.constantOf(a)) std::swap(a, b);
  const auto choice = asTwoValued(a);
  if (!choice) return std::nullopt;
  const auto ifTrue = areEqual(choice->ifTrue, b);
  const auto ifFalse = areEqual(choice->ifFalse, b);
  return ifTrue && ifFalse ? std::optional(conditions_.choose(choice->condition, *ifTrue, *ifFalse)) : std::nullopt;
}

Word Bitwise::select(Bit condition, Word ifTrue, Word ifFalse) {
  if (condition.isNegation()) return select(!condition, ifFalse, ifTrue);
  if (condition == kFalse) return ifFalse;
  if (const auto known =
          algebra_.find({.operation = Operation::Select, .a = ifTrue.id, .b = ifFalse.id, .c = condition.id})) {
    return *known;
  }
  ifTrue = assuming(condition, ifTrue);
  ifFalse = assuming(!condition, ifFalse);
  if (ifTrue == ifFalse) return ifTrue;

  if (algebra_.constantOf(ifTrue) && algebra_.constantOf(ifFalse)) {
    // p ? K + 1 : K  =>  K + p. Any larger step would need a multiplication.
    const uint64_t step = (valueOf(ifTrue) - valueOf(ifFalse)) & algebra_.allOnes();
    if (step == 1 || step == algebra_.allOnes()) {
      return algebra_.split(algebra_.valueOf(ifFalse).add(algebra_.valueOf(condition), step == 1 ? 1 : -1)).first;
    }
  } else if (const auto values = asTwoValued(algebra_.constantOf(ifTrue) ? ifFalse : ifTrue)) {
    // p ? 1 : (q ? 1 : 0)  =>  (p | q) ? 1 : 0
    const auto first = isEqualTo(ifTrue, values->ifTrue, values->ifFalse);
    const auto second = isEqualTo(ifFalse, values->ifTrue, values->ifFalse);
    if (first && second) return select(conditions_.choose(condition, *first, *second), values->ifTrue, values->ifFalse);
  }
  const Range a = algebra_.rangeOf(ifTrue);
  const Range b = algebra_.rangeOf(ifFalse);
  return algebra_.apply({.operation = Operation::Select, .a = ifTrue.id, .b = ifFalse.id, .c = condition.id},
                        {std::min(a.min, b.min), std::max(a.max, b.max)});
}

// The result, if b makes it one that needs no new operation.
std::optional<Word> Bitwise::simplified(Operation operation, Word a, Word b) {
  if (a == b) return operation == Operation::Xor ? Word{} : a;
  if (const Application* inner = algebra_.applicationOf(b, Operation::Xor);
      inner != nullptr && operation == Operation::Xor) {
    if (inner->a == a.id || inner->b == a.id) return Word{inner->a ^ inner->b ^ a.id};
  }
  if (!algebra_.constantOf(b)) return std::nullopt;
  const uint64_t mask = valueOf(b);
  if (algebra_.constantOf(a)) return algebra_.constant(fold(operation, valueOf(a), mask));
  if (operation == Operation::And) {
    const uint64_t possible = smear(algebra_.rangeOf(a).max) & (~uint64_t{0} << emptyLowBits(a));
    if ((possible & mask) == 0) return Word{};
    return (possible & mask) == possible ? std::optional(a) : std::nullopt;
  }
  if (mask == 0) return a;
  if (mask != algebra_.allOnes()) return std::nullopt;
  return operation == Operation::Or ? b : algebra_.complement(a);
}

// Logic with a mask is a select: (x & mask) | (y & ~mask), and y ^ ((x ^ y) & mask).
std::optional<Word> Bitwise::combinedChoice(Operation operation, Word a, Word b) {
  const auto choice = asChoice(b);
  if (!choice) return std::nullopt;
  const auto arm = [&](Word mine, Word theirs) {
    const auto result = simplified(operation, mine, theirs);
    return result ? result : simplified(operation, theirs, mine);
  };
  const auto ifTrue = arm(assuming(choice->condition, a), choice->ifTrue);
  const auto ifFalse = arm(assuming(!choice->condition, a), choice->ifFalse);
  // x ^ mask is one instruction, and a select of x and ~x would be two.
  if (!ifTrue || !ifFalse || (ifTrue->column() == ifFalse->column() && ifTrue != ifFalse)) return std::nullopt;
  return select(choice->condition, *ifTrue, *ifFalse);
}

Word Bitwise::combine(Operation operation, Word a, Word b) {
  if (b < a) std::swap(a, b);
  if (const auto known = algebra_.find({.operation = operation, .a = a.id, .b = b.id})) return *known;
  for (const auto& [first, second] : {std::pair(a, b), std::pair(b, a)}) {
    if (const auto result = simplified(operation, first, second)) return *result;
  }
  if (const auto values = asTwoValued(a); values && (values->ifTrue == Word{} || values->ifFalse == Word{})) {
    const Word set = std::max(values->ifTrue, values->ifFalse);
    const Bit first = values->ifTrue == set ? values->condition : !values->condition;
    if (const auto second = isEqualTo(b, set, Word{})) {
      if (operation == Operation::And) return select(conditions_.both(first, *second), set, Word{});
      return select(
          operation == Operation::Or ? conditions_.either(first, *second) : conditions_.differ(first, *second), set,
          Word{});
    }
  }
  for (const auto& [first, second] : {std::pair(a, b), std::pair(b, a)}) {
    if (const auto result = combinedChoice(operation, first, second)) return *result;
    // (x >> k) | (y << (32 - k)) is one funnel shift.
    const Application* low = algebra_.applicationOf(first, Operation::Funnel);
    const Application* high = algebra_.applicationOf(second, Operation::Funnel);
    if (operation != Operation::And && low != nullptr && high != nullptr && low->c == high->c && low->b == 0 &&
        high->a == 0) {
      return funnel({low->a}, {high->b}, low->c);
    }
  }
  const Integer maxA = algebra_.rangeOf(a).max;
  const Integer maxB = algebra_.rangeOf(b).max;
  const Integer max =
      operation == Operation::And ? std::min(maxA, maxB) : std::min<Integer>(smear(maxA | maxB), maxA + maxB);
  return algebra_.apply({.operation = operation, .a = a.id, .b = b.id}, {0, max});
}

Word Bitwise::funnel(Word low, Word high, unsigned count) {
  const unsigned width = algebra_.wordBits();
  if (count == 0 || count == width) return count == 0 ? low : high;
  const Range fromLow = algebra_.rangeOf(low).shiftedRight(count);
  if (fromLow.max == 0) low = {};
  if (algebra_.constantOf(low) && algebra_.constantOf(high)) {
    return algebra_.constant(((valueOf(high) << width) | valueOf(low)) >> count);
  }
  if (const auto choice = asTwoValued(algebra_.constantOf(low) ? high : low)) {
    const Bit bit = choice->condition;
    if (algebra_.constantOf(assuming(bit, low)) && algebra_.constantOf(assuming(bit, high))) {
      return select(bit, funnel(assuming(bit, low), assuming(bit, high), count),
                    funnel(assuming(!bit, low), assuming(!bit, high), count));
    }
  }
  if (high == Word{} && count == width - 1) {
    if (const auto sign = linearSignBit(algebra_, low)) return select(*sign, algebra_.constant(1), Word{});
  }
  const Integer fromHigh = std::min(algebra_.rangeOf(high).max, (Integer{1} << count) - 1) << (width - count);
  return algebra_.apply({.operation = Operation::Funnel, .a = low.id, .b = high.id, .c = count},
                        {0, fromLow.max + fromHigh});
}

Word Bitwise::signedShift(Word word, unsigned count) {
  const unsigned top = algebra_.wordBits() - 1;
  if (count == 0) return word;
  if (algebra_.rangeOf(word).shiftedRight(top).max == 0) return funnel(word, Word{}, count);
  const Word ones = algebra_.constant(algebra_.allOnes());
  if (algebra_.constantOf(word)) return funnel(word, ones, count);
  if (const auto choice = asTwoValued(word)) {
    return select(choice->condition, signedShift(choice->ifTrue, count), signedShift(choice->ifFalse, count));
  }
  if (count == top) {
    if (const auto sign = linearSignBit(algebra_, word)) return select(*sign, ones, Word{});
  }
  return algebra_.apply({.operation = Operation::SignedShift, .a = word.id, .c = count}, {0, algebra_.allOnes()});
}

}  // namespace ptxopt::passes::carry
