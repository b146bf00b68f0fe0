#include "passes/carry/conditions.h"

namespace ptxopt::passes::carry {
namespace {

constexpr size_t kMaxComparedWords = 64;
constexpr unsigned kMaxDifferenceDepth = 8;

std::vector<std::pair<Word, Word>> unorderedPairs(const Number& left, const Number& right) {
  std::vector<std::pair<Word, Word>> pairs;
  for (size_t index = 0; index < left.size(); ++index) {
    if (left[index] != right[index]) pairs.emplace_back(std::minmax(left[index], right[index]));
  }
  std::ranges::sort(pairs);
  return pairs;
}

Number joined(Number low, const Number& high) {
  low.insert(low.end(), high.begin(), high.end());
  return low;
}

}  // namespace

Range Conditions::rangeOf(const Sum& sum) {
  const Range high = algebra_.rangeOf(sum.high).times(Integer{algebra_.allOnes()} + 1);
  const Range range = sum.range & (algebra_.rangeOf(sum.low) + high);
  return range.max - range.min <= 1 ? range : range & (algebra_.rangeByCases(sum.low) + high);
}

Bit Conditions::less(const Number& a, const Number& b) {
  const Bit bit = arithmetic_.isLess(a, b);
  if (bit.column() != 0) orders_[bit] = {a, b};
  return bit;
}

bool Conditions::isBitwise(Word word) const {
  const Application* application = algebra_.applicationOf(word.column());
  return application != nullptr && application->operation >= Operation::And &&
         application->operation <= Operation::Xor && algebra_.rangeOf(word).max > 1;
}

// (a ^ b) | (c ^ d) is 0 just when a == b and c == d.
bool Conditions::collectDifferences(Word word, Sides& sides, unsigned depth) const {
  const Application* application = word.isComplement() ? nullptr : algebra_.applicationOf(word.column());
  if (application != nullptr && application->operation == Operation::Or && depth < kMaxDifferenceDepth) {
    return collectDifferences({application->a}, sides, depth + 1) &&
           collectDifferences({application->b}, sides, depth + 1);
  }
  const bool isXor = application != nullptr && application->operation == Operation::Xor;
  sides.left.push_back(isXor ? Word{application->a} : word);
  sides.right.push_back(isXor ? Word{application->b} : Word{});
  return sides.left.size() <= kMaxComparedWords;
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
    const Application* application = word.isComplement() ? nullptr : algebra_.applicationOf(word.column());
    if (application == nullptr || application->operation != Operation::Or) return std::nullopt;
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
  if (bit.column() != 0 && !comparesBits) equalities_[bit] = isDifference ? differences : Sides{a, b};
  return bit;
}

// The sides, if `less` is left < right and `equality` is left == right.
std::optional<Conditions::Sides> Conditions::strictOrder(Bit less, Bit equality) {
  const auto found = equalities_.find(equality);
  if (found == equalities_.end()) return std::nullopt;
  const Sides& sides = found->second;
  if (const auto order = orders_.find(less); order != orders_.end()) {
    if (unorderedPairs(order->second.left, order->second.right) == unorderedPairs(sides.left, sides.right))
      return order->second;
  }
  // Compilers respell x >= K as x > K - 1, so the bits are compared and not their operands.
  if (sides.left.size() > 2) return std::nullopt;
  if (arithmetic_.isLess(sides.left, sides.right) == less) return sides;
  if (arithmetic_.isLess(sides.right, sides.left) == less) return Sides{sides.right, sides.left};
  return std::nullopt;
}

// a < b | (a == b & tie)  =>  a < b + tie, which is a borrow.
std::optional<Bit> Conditions::breakTie(Bit less, Bit equality, Bit tie) {
  const auto sides = strictOrder(less, equality);
  if (!sides) return std::nullopt;
  const Bit bit = arithmetic_.isLess(sides->left, sides->right, tie);
  const auto lower = orders_.find(tie);
  if (lower != orders_.end() && lower->second.left.size() < kMaxComparedWords && bit.column() != 0) {
    orders_[bit] = {joined(lower->second.left, sides->left), joined(lower->second.right, sides->right)};
  }
  return bit;
}

// The forms of a | b that are one comparison.
std::optional<Bit> Conditions::asComparison(Bit a, Bit b) {
  // x < y | x != y  =>  x != y
  if (strictOrder(a, !b)) return b;
  // x >= y | x == y  =>  x >= y, and x >= y | x != y always holds.
  if (strictOrder(!a, b)) return a;
  if (strictOrder(!a, !b)) return kTrue;
  // x < y | x == y  =>  !(y < x)
  if (const auto sides = strictOrder(a, b)) return !less(sides->right, sides->left);
  // x != y | !tie, where x < y cannot be: x == 0 & carry, x == -1 & carry.
  if (const auto bit = breakTie(kFalse, !a, !b)) return !*bit;

  // x != y | (x < y | p)  =>  x != y | p
  for (const auto& [first, second] : conjunctsOf(!b)) {
    if (first == !a) return b;
    if (strictOrder(!first, !a)) return either(a, !second);
  }
  for (const auto& [first, second] : conjunctsOf(b)) {
    if (first == a) return a;
    if (const auto bit = breakTie(a, first, second)) return bit;
    if (const auto bit = chooseStrictness(first, second, a)) return bit;
    // (c & x <= y) | (!c & x < y)
    for (const auto& [otherFirst, otherSecond] : conjunctsOf(a)) {
      if (otherFirst != !first) continue;
      if (const auto bit = chooseStrictness(first, second, otherSecond)) return bit;
    }
  }
  return std::nullopt;
}

// If the bit is an opaque p & q: those two, in both orders.
boost::container::small_vector<std::pair<Bit, Bit>, 2> Conditions::conjunctsOf(Bit bit) const {
  const Application* inner = algebra_.applicationOf(bit.column());
  if (!bit.isNegation() || inner == nullptr || inner->operation != Operation::BitOr) return {};
  return {{!Bit{inner->a}, !Bit{inner->b}}, {!Bit{inner->b}, !Bit{inner->a}}};
}

// c ? x <= y : x < y  =>  x < y + c
std::optional<Bit> Conditions::chooseStrictness(Bit condition, Bit weak, Bit strict) {
  const auto order = orders_.find(strict);
  if (order == orders_.end() || arithmetic_.isLess(order->second.left, order->second.right, kTrue) != weak)
    return std::nullopt;
  return arithmetic_.isLess(order->second.left, order->second.right, condition);
}

Bit Conditions::either(Bit a, Bit b) {
  if (b < a) std::swap(a, b);
  if (a == kTrue || a == !b) return kTrue;
  if (a == kFalse || a == b) return b;
  const Application application{.operation = Operation::BitOr, .a = a.id, .b = b.id};

  if (const auto known = algebra_.find(application)) return {known->id};

  // Two carries that exclude each other are added, and of two bits in order the larger is the result.
  Sum sum = algebra_.valueOf(a).add(algebra_.valueOf(b));
  const Range sumRange = rangeOf(sum);
  if (sumRange.min >= 1) return kTrue;
  if (sumRange.max <= 1) return algebra_.bitOf(std::move(sum));
  const Range difference = rangeOf(algebra_.valueOf(a).add(algebra_.valueOf(b), -1));
  if (difference.max <= 0) return b;
  if (difference.min >= 0) return a;

  std::optional<Bit> bit = asComparison(a, b);
  if (!bit) bit = asComparison(b, a);
  if (!bit) bit = Bit{algebra_.apply(application, {0, 1}).id};

  const auto first = equalities_.find(!a);
  const auto second = equalities_.find(!b);
  if (first != equalities_.end() && second != equalities_.end() && first->second.left.size() < kMaxComparedWords &&
      second->second.left.size() < kMaxComparedWords && bit->column() != 0) {
    equalities_[!*bit] = {joined(first->second.left, second->second.left),
                          joined(first->second.right, second->second.right)};
  }
  return *bit;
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
