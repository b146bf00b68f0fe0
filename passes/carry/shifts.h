// Shifts of numbers of several words by constant counts.
#pragma once

#include "passes/carry/bitwise.h"

namespace ptxopt::passes::carry {

class Shifts {
 public:
  Shifts(Algebra& algebra, Bitwise& bitwise) : algebra_(algebra), bitwise_(bitwise) {}

  Number left(Number words, uint64_t count);
  Number right(const Number& words, uint64_t count, bool isSigned);

  // Whether the word is the opaque result of a shift, perhaps with other bits in the places that it left empty.
  [[nodiscard]] bool isShifted(Word word) const { return partsOf(word).has_value(); }
  // The same number, but as a digit of a product by a power of two. Any other word stays as it is.
  Word asMultiple(Word word);

 private:
  // The word is funnel + filling.
  struct Parts {
    Application funnel;
    Word filling;
  };

  [[nodiscard]] std::optional<Parts> partsOf(Word word) const;
  std::pair<Word, Sum> scaled(Word word, unsigned count);

  Algebra& algebra_;
  Bitwise& bitwise_;
};

}  // namespace ptxopt::passes::carry
