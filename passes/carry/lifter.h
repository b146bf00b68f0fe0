// Executes code on the algebra's words. Two pieces of code that leave the same words are equal on all inputs.
#pragma once

#include "passes/carry/hints.h"
#include "passes/carry/shifts.h"

namespace ptxopt::passes::carry {

// What a register holds: words, or a bit if it is a predicate. A 16-bit register has one word.
struct Content {
  bool operator==(const Content&) const = default;

  Number words;
  Bit bit;
};

// Whether the lifter knows the instruction, its guard aside. It also needs each carry to be read by an instruction
// of the family that wrote it, additions or subtractions.
bool isLiftable(const ir::Statement& statement);

// All are exact.
enum class Reading : uint8_t {
  Literal,  // Suits code that the pass wrote.
  Loose,    // Takes hints, to see through what compilers do.
  Scaled,   // Loose, and a shifted word that is added or compared is a multiple of a power of two.
};

class Lifter {
 public:
  explicit Lifter(Algebra& algebra, bool expandsOnes = false);

  // A new unknown for a register of that width. The words' ranges follow from `max` and the bits known to be zero.
  Content input(unsigned width, uint64_t max = ~uint64_t{0}, uint64_t zeros = 0);

  // `registers` has an entry for each of the code's, with the inputs filled in. Returns how many statements were
  // lifted: all, unless the algebra is overgrown.
  size_t run(const Code& code, std::vector<Content>& registers, Reading reading = Reading::Loose);
  // The same in steps, for a caller that fills in inputs between statements.
  void prepare(const Code& code, std::vector<Content>& registers, Reading reading);
  void lift(const ir::Statement& statement);

  // The digits that have gone into more than one sum.
  [[nodiscard]] const std::vector<Word>& sharedAddends() const { return sharedAddends_; }
  // Whether Reading::Scaled would make a difference.
  [[nodiscard]] bool addsShifts() const { return addsShifts_; }

 private:
  [[nodiscard]] static size_t wordsOf(unsigned width) { return width > 32 ? 2 : 1; }
  // On the tiny words of the tests, every register shrinks in proportion.
  [[nodiscard]] uint64_t maskOf(unsigned width) const { return ir::lowMask(width * algebra_.wordBits() / 32); }
  Number read(const ir::Statement& statement, size_t index);
  Bit readBit(const ir::Operand& operand);
  void write(const ir::Operand& operand, Number words);
  void writeBit(const ir::Operand& operand, Bit bit);
  Number narrowed(Number words, unsigned width);
  Number extended(Number words, size_t size, bool isSigned);

  Number convert(const ir::Statement& statement);
  void move(const ir::Statement& statement);
  void noteAddends(const Number& addends, const Number& sum);
  Number asAddend(Number words);
  Number add(const ir::Statement& statement, Number a, int32_t sign, Number b);
  Number multiply(const ir::Statement& statement);
  std::optional<Number> multipleOf(const ir::Operand& operand, uint64_t factor);
  std::optional<Bit> parityOf(Word word, unsigned depth = 0);
  Number logic(const ir::Statement& statement);
  Bit logicOnBits(const ir::Statement& statement);
  Number combine(Operation operation, Number a, const Number& b);
  Number masked(const Number& words, uint64_t mask);
  Number insert(const ir::Statement& statement);
  Number shift(const ir::Statement& statement);
  Number select(const ir::Statement& statement);
  Number select(Bit condition, const Number& ifTrue, const Number& ifFalse);
  Number selectOrStep(Bit condition, const Number& ifTrue, const Number& ifFalse);
  Number extreme(const ir::Statement& statement);
  Bit compare(const ir::Statement& statement);
  Bit isEqual(const ir::Statement& statement);
  Bit combined(const ir::Statement& statement, Bit comparison);

  Algebra& algebra_;
  Arithmetic arithmetic_;
  Conditions conditions_;
  Bitwise bitwise_;
  Shifts shifts_;
  const Code* code_ = nullptr;
  std::vector<Content>* registers_ = nullptr;
  Reading reading_ = Reading::Loose;
  bool addsShifts_ = false;
  Sum carry_;
  Hints hints_;
  std::map<ColumnId, std::array<Word, 3>> addends_;  // A sum with few possible values, and its two addends.
  std::vector<ColumnId> firstSums_;                  // For each column, the first that its digit was added to.
  std::vector<Word> sharedAddends_;
};

}  // namespace ptxopt::passes::carry
