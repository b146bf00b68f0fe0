// Selects, logic and shifts on words. They stay opaque, unless they are a way to spell a carry or a mask.
#pragma once

#include "passes/carry/conditions.h"

namespace ptxopt::passes::carry {

// The word is condition ? ifTrue : ifFalse.
struct Choice {
  Bit condition;
  Word ifTrue;
  Word ifFalse;
};

// The word as a choice between two constants, if it is one and that is linear in a bit.
std::optional<Choice> asLinearChoice(Algebra& algebra, Word word);

class Bitwise {
 public:
  Bitwise(Algebra& algebra, Conditions& conditions) : algebra_(algebra), conditions_(conditions) {}

  Word select(Bit condition, Word ifTrue, Word ifFalse);
  // And, Or or Xor.
  Word combine(Operation operation, Word a, Word b);
  // The low word of (high:low) >> count, for a count of at most one word.
  Word funnel(Word low, Word high, unsigned count);
  // For a count below one word.
  Word signedShift(Word word, unsigned count);
  Word signMask(Word word) { return signedShift(word, algebra_.wordBits() - 1); }
  // Whether two words are equal, if each has at most two values.
  std::optional<Bit> areEqual(Word a, Word b);
  // The word as a choice between two constants.
  std::optional<Choice> asTwoValued(Word word);
  // How many places a left shift has left empty in the word.
  [[nodiscard]] unsigned emptyLowBits(Word word) const;

 private:
  [[nodiscard]] uint64_t valueOf(Word constant) const { return static_cast<uint64_t>(algebra_.rangeOf(constant).min); }
  std::optional<Choice> asChoice(Word word);
  Word assuming(Bit condition, Word word);
  std::optional<Bit> isEqualTo(Word word, Word value, Word other);
  std::optional<Word> simplified(Operation operation, Word a, Word b);
  std::optional<Word> combinedChoice(Operation operation, Word a, Word b);

  Algebra& algebra_;
  Conditions& conditions_;
};

}  // namespace ptxopt::passes::carry
