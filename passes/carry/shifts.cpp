#include "passes/carry/shifts.h"

namespace ptxopt::passes::carry {

// x << n is the low half of (x:0) >> (width - n).
Number Shifts::left(Number words, uint64_t count) {
  const size_t size = words.size();
  const uint64_t width = size * algebra_.wordBits();
  words.insert(words.begin(), size, Word{});
  words = right(words, width - std::min(count, width), false);
  words.resize(size);
  return words;
}

Number Shifts::right(const Number& words, uint64_t count, bool isSigned) {
  const uint64_t skipped = count / algebra_.wordBits();
  const auto bits = static_cast<unsigned>(count % algebra_.wordBits());
  Number result;
  for (uint64_t index = skipped; result.size() < words.size(); ++index) {
    if (index >= words.size()) {
      result.push_back(isSigned ? bitwise_.signMask(words.back()) : Word{});
    } else if (index + 1 < words.size()) {
      result.push_back(bitwise_.funnel(words[index], words[index + 1], bits));
    } else {
      result.push_back(isSigned ? bitwise_.signedShift(words[index], bits) : bitwise_.funnel(words[index], {}, bits));
    }
  }
  return result;
}

std::optional<Shifts::Parts> Shifts::partsOf(Word word) const {
  if (const Application* funnel = algebra_.applicationOf(word, Operation::Funnel)) return Parts{.funnel = *funnel};
  const Application* both = algebra_.applicationOf(word, Operation::Or);
  if (both == nullptr) return std::nullopt;
  for (const auto& [shifted, filling] : {std::pair(Word{both->a}, Word{both->b}), {Word{both->b}, Word{both->a}}}) {
    const unsigned room = bitwise_.emptyLowBits(shifted);
    if (room > 0 && algebra_.rangeOf(filling).shiftedRight(room).max == 0) {
      return Parts{.funnel = *algebra_.applicationOf(shifted, Operation::Funnel), .filling = filling};
    }
  }
  return std::nullopt;
}

// The digit and the carry of word * 2^count. Twice a sum is a sum of the same terms, so doubling needs no product.
std::pair<Word, Sum> Shifts::scaled(Word word, unsigned count) {
  if (count == 1) return algebra_.split(Sum().add(algebra_.valueOf(word), 2));
  return algebra_.split(algebra_.product(word, algebra_.constant(uint64_t{1} << count)));
}

// high << n | low >> (width - n)  =>  digit(high * 2^n) + carry(low * 2^n), whose bits do not overlap.
Word Shifts::asMultiple(Word word) {
  const auto parts = partsOf(word);
  if (!parts) return word;
  const unsigned count = algebra_.wordBits() - parts->funnel.c;
  Sum sum = scaled({parts->funnel.a}, count).second;
  sum.add(algebra_.valueOf(scaled({parts->funnel.b}, count).first)).add(algebra_.valueOf(asMultiple(parts->filling)));
  sum.range = sum.range & algebra_.rangeOf(word);
  return algebra_.split(std::move(sum)).first;
}

}  // namespace ptxopt::passes::carry
