#include "passes/carry/conditions.h"

namespace ptxopt::passes::carry {
namespace {

constexpr unsigned kMaxDifferenceDepth = 8;
constexpr size_t kMaxDifferences = 64;

}  // namespace

Range Conditions::rangeOf(const Sum& sum) {
  const Range high = algebra_.rangeOf(sum.high).times(Integer{algebra_.allOnes()} + 1);
  const Range range = sum.range & (algebra_.rangeOf(sum.low) + high);
  return range.max - range.min <= 1 ? range : range & (algebra_.rangeByCases(sum.low) + high);
}

bool Conditions::isBitwise(Word word) const {
  const Application* application = algebra_.applicationOf(word.column());
  return application != nullptr && application->operation >= Operation::And &&
         application->operation <= Operation::Xor && algebra_.rangeOf(word).max > 1;
}

// (a ^ b) | (c ^ d) is 0 just when a == b and c == d.
bool Conditions::collectDifferences(Word word, Sides& sides, unsigned depth) const {
  const Application* any = algebra_.applicationOf(word, Operation::Or);
  if (any != nullptr && depth < kMaxDifferenceDepth) {
    return collectDifferences({any->a}, sides, depth + 1) && collectDifferences({any->b}, sides, depth + 1);
  }
  const Application* difference = algebra_.applicationOf(word, Operation::Xor);
  sides.left.push_back(difference != nullptr ? Word{difference->a} : word);
  sides.right.push_back(difference != nullptr ? Word{difference->b} : Word{});
  return sides.left.size() <= kMaxDifferences;
}

Bit Conditions::equalWords(Word a, Word b) {
  if (a == b) return kTrue;
  const Range common = algebra_.rangeOf(a) & algebra_.rangeOf(b);
  if (common.min > common.max) return kFalse;
  if (algebra_.rangeOf(a).max <= 1 && algebra_.rangeOf(b).max <= 1) {
    return !differ(algebra_.bitOf(algebra_.valueOf(a)), algebra_.bitOf(algebra_.valueOf(b)));
  }
  if (b < a) std::swap(a, b);
  return {algebra_.apply({.operation = Operation::Equal, .a = a.id, .b = b.id}, {0, 1}).id};
}

// LLVM spells carry & (y == 0), where the carry was x == 0, as (x | y) == 0.
std::optional<Bit> Conditions::extendZeroTest(const Number& words) {
  std::array<Number, 2> parts;
  for (const Word word : words) {
    const Application* application = algebra_.applicationOf(word, Operation::Or);
    if (application == nullptr) return std::nullopt;
    parts[0].push_back({application->a});
    parts[1].push_back({application->b});
  }
  if (!zeroTests_.contains(parts[0])) std::swap(parts[0], parts[1]);
  const auto known = zeroTests_.find(parts[0]);
  if (known == zeroTests_.end()) return std::nullopt;
  return both(known->second, equal(parts[1], Number(words.size())));
}

Bit Conditions::equal(const Number& a, const Number& b) {
  if (arithmetic_.constantOf(a) && !arithmetic_.constantOf(b)) return equal(b, a);
  const bool testsZero = arithmetic_.constantOf(b) == 0U;
  if (const auto bit = testsZero ? extendZeroTest(a) : std::nullopt) return zeroTests_[a] = *bit;
  const auto allWords = [&](const auto& holds) {
    for (size_t index = 0; index < a.size(); ++index) {
      if (isBitwise(a[index]) || !holds(algebra_.rangeOf(a[index]), algebra_.rangeOf(b[index]))) return false;
    }
    return true;
  };
  // Where a cannot be less than b, or cannot be more, equality is an order: x == 0 is x < 1, and x != -1 is x < -1.
  Bit bit = kTrue;
  if (allWords([](const Range& mine, const Range& theirs) { return mine.min >= theirs.max; })) {
    bit = !less(b, a);
  } else if (allWords([](const Range& mine, const Range& theirs) { return mine.max <= theirs.min; })) {
    bit = !less(a, b);
  } else {
    for (size_t index = 0; index < a.size(); ++index) bit = both(bit, equalWords(a[index], b[index]));
  }

  Sides differences;
  if (testsZero) zeroTests_[a] = bit;
  const bool isDifference =
      testsZero && std::ranges::all_of(a, [&](Word word) { return collectDifferences(word, differences, 0); });
  const bool comparesBits = std::ranges::all_of(a, [&](Word word) { return algebra_.rangeOf(word).max <= 1; });
  if (!comparesBits) orders_.noteEquality(bit, isDifference ? differences : Sides{.left = a, .right = b});
  return bit;
}

// a | (a | p)  =>  a | p, and a | (a & p)  =>  a
std::optional<Bit> Conditions::absorbed(Bit a, Bit b) const {
  const Application* inner = algebra_.applicationOf(Word{2 * b.column()}, Operation::BitOr);
  const Bit shared = b.isNegation() ? !a : a;
  if (inner == nullptr || (inner->a != shared.id && inner->b != shared.id)) return std::nullopt;
  return b.isNegation() ? a : b;
}

Bit Conditions::eitherAsLogic(Bit a, Bit b) {
  for (const auto& [first, second] : {std::pair(a, b), std::pair(b, a)}) {
    if (const auto bit = absorbed(first, second)) return *bit;
  }
  if (const auto simpler = orders_.simplifyEither(a, b)) return either(simpler->first, simpler->second);
  return {algebra_.apply({.operation = Operation::BitOr, .a = a.id, .b = b.id}, {0, 1}).id};
}

Bit Conditions::either(Bit a, Bit b) {
  if (b < a) std::swap(a, b);
  if (a == kTrue || a == !b) return kTrue;
  if (a == kFalse || a == b) return b;
  if (const auto known = algebra_.find({.operation = Operation::BitOr, .a = a.id, .b = b.id})) return {known->id};

  // Two carries that exclude each other are added, and of two bits in order the larger is the result.
  Sum sum = algebra_.valueOf(a).add(algebra_.valueOf(b));
  const Range sumRange = rangeOf(sum);
  if (sumRange.min >= 1) return kTrue;
  if (sumRange.max <= 1) return algebra_.bitOf(std::move(sum));
  const Range difference = rangeOf(algebra_.valueOf(a).add(algebra_.valueOf(b), -1));
  if (difference.max <= 0) return b;
  if (difference.min >= 0) return a;

  const Bit bit = eitherAsLogic(a, b);
  orders_.noteConjunction(!bit, !a, !b);
  return bit;
}

Bit Conditions::differ(Bit a, Bit b) {
  if (b < a) std::swap(a, b);
  if (a.isNegation()) return !differ(!a, b);
  if (b.isNegation()) return !differ(a, !b);
  if (a == kFalse) return b;
  if (a == b) return kFalse;
  const Application application{.operation = Operation::BitXor, .a = a.id, .b = b.id};
  if (const auto known = algebra_.find(application)) return {known->id};

  Sum sum = algebra_.valueOf(a).add(algebra_.valueOf(b));
  const Range sumRange = rangeOf(sum);
  if (sumRange.max <= 1) return algebra_.bitOf(std::move(sum));
  if (sumRange.min >= 1) return algebra_.bitOf(Sum::of(2).add(sum, -1));
  Sum difference = algebra_.valueOf(a).add(algebra_.valueOf(b), -1);
  const Range differenceRange = rangeOf(difference);
  if (differenceRange.min >= 0) return algebra_.bitOf(std::move(difference));
  if (differenceRange.max <= 0) return algebra_.bitOf(Sum().add(difference, -1));
  return {algebra_.apply(application, {0, 1}).id};
}

Bit Conditions::choose(Bit condition, Bit ifTrue, Bit ifFalse) {
  if (ifTrue == ifFalse) return ifTrue;
  if (ifTrue == !ifFalse) return differ(condition, ifFalse);
  if (ifTrue == kTrue) return either(condition, ifFalse);
  if (ifFalse == kTrue) return either(!condition, ifTrue);
  return either(both(condition, ifTrue), both(!condition, ifFalse));
}

}  // namespace ptxopt::passes::carry
