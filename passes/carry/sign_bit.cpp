#include "passes/carry/sign_bit.h"

namespace ptxopt::passes::carry {
namespace {

constexpr unsigned kMaxDepth = 4;
// The truth tables of three variables.
constexpr std::array<uint8_t, 3> kVariables{0xF0, 0xCC, 0xAA};

// The top bit of a bitwise expression, as a truth table over the top bits of at most three words.
class SignTable {
 public:
  explicit SignTable(const Algebra& algebra) : algebra_(algebra) {}

  [[nodiscard]] const auto& leaves() const { return leaves_; }

  // Of a leaf or a constant.
  [[nodiscard]] uint8_t ofLeaf(Word word) { return of(word, kMaxDepth).value_or(0); }

  std::optional<uint8_t> of(Word word, unsigned depth = 0) {
    if (const auto value = algebra_.constantOf(word)) return *value >> (algebra_.wordBits() - 1) != 0 ? 0xFF : 0;
    const auto table = ofDigit(word.column(), depth);
    return table && word.isComplement() ? std::optional(static_cast<uint8_t>(~*table)) : table;
  }

 private:
  std::optional<uint8_t> ofDigit(ColumnId column, unsigned depth) {
    const Application* application = algebra_.applicationOf(column);
    const Operation operation = application == nullptr ? Operation::Input : application->operation;
    if (operation >= Operation::And && operation <= Operation::Xor && depth < kMaxDepth) {
      const auto a = of({application->a}, depth + 1);
      const auto b = of({application->b}, depth + 1);
      if (!a || !b) return std::nullopt;
      if (operation == Operation::And) return *a & *b;
      return operation == Operation::Or ? *a | *b : *a ^ *b;
    }
    const Word digit{2 * column};
    const auto index = static_cast<size_t>(std::ranges::find(leaves_, digit) - leaves_.begin());
    if (index == kVariables.size()) return std::nullopt;
    if (index == leaves_.size()) leaves_.push_back(digit);
    return kVariables.at(index);
  }

  const Algebra& algebra_;
  boost::container::small_vector<Word, 3> leaves_;
};

uint8_t majority(uint8_t a, uint8_t b, uint8_t c) { return (a & b) | (a & c) | (b & c); }

// If s is a + b + c for a bit c, the carry out is the majority of the signs of a, b and ~s. Without b, the other
// addend is a constant.
std::optional<Bit> asCarry(Algebra& algebra, SignTable& signs, uint8_t table, Word s, Word a, std::optional<Word> b) {
  Sum known = algebra.valueOf(a);
  if (b) known.add(algebra.valueOf(*b));
  Sum rest{.low = algebra.valueOf(s).low};
  rest.low.add(known.low, -1);
  const Range range = algebra.rangeOf(rest.low);
  if (range.max - range.min > 1) return std::nullopt;

  // Modulo B, the rest is `least` or one more. A constant rest may be read as the addend with or without a carry.
  for (Integer least = range.max - 1; least <= range.min; ++least) {
    const auto constant = static_cast<uint64_t>(least) & algebra.allOnes();
    if (b && constant != 0) continue;
    const uint8_t other = signs.ofLeaf(b ? *b : algebra.constant(constant));
    if (table != majority(signs.ofLeaf(a), other, signs.ofLeaf(algebra.complement(s)))) continue;
    rest.low.constant += static_cast<int64_t>(Integer{constant} - least);
    rest.range = {constant, constant + 1};
    return algebra.bitOf(algebra.split(known.add(rest)).second);
  }
  return std::nullopt;
}

}  // namespace

std::optional<Bit> linearSignBit(Algebra& algebra, Word word) {
  // The top bit is the carry of word + B / 2, which is worth having if it needs no new atom.
  const auto half = static_cast<int64_t>((algebra.allOnes() / 2) + 1);
  if ((algebra.column(word.column()).sumRange + Range{half, half}).shiftedRight(algebra.wordBits()).isConstant()) {
    return algebra.bitOf(algebra.split(algebra.valueOf(word).add(Sum::of(half))).second);
  }

  SignTable signs(algebra);
  const auto table = signs.of(word);
  const auto leaves = signs.leaves();
  if (!table || leaves.size() < 2) return std::nullopt;
  for (size_t sum = 0; sum < leaves.size(); ++sum) {
    // Complements cover borrows: d = a - b - c is ~d = ~a + b + c.
    for (unsigned complements = 0; complements < 1U << leaves.size(); ++complements) {
      const auto leaf = [&](size_t offset) {
        return Word{leaves[(sum + offset) % leaves.size()].id ^ ((complements >> offset) & 1)};
      };
      const auto second = leaves.size() == 3 ? std::optional(leaf(2)) : std::nullopt;
      if (const auto carry = asCarry(algebra, signs, *table, leaf(0), leaf(1), second)) return carry;
    }
  }
  return std::nullopt;
}

}  // namespace ptxopt::passes::carry
