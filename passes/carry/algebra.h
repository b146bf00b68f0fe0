// Every word as a linear form, so that all spellings of a sum become the same words. With B = 2^wordBits, a word is
// N - B * floor(N / B) for a form N, its column, and two words are the same if their columns agree modulo B.
#pragma once

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_node_map.hpp>
#include <deque>
#include <optional>
#include <vector>

#include "passes/carry/form.h"

namespace ptxopt::passes::carry {

using ColumnId = uint32_t;

// A column's digit, or its bitwise complement.
struct Word {
  [[nodiscard]] ColumnId column() const { return id >> 1; }
  [[nodiscard]] bool isComplement() const { return (id & 1) != 0; }
  auto operator<=>(const Word&) const = default;

  uint32_t id = 0;  // The default is the constant 0.
};

// A column's digit that is 0 or 1, or its negation.
struct Bit {
  [[nodiscard]] ColumnId column() const { return id >> 1; }
  [[nodiscard]] bool isNegation() const { return (id & 1) != 0; }
  Bit operator!() const { return {id ^ 1}; }
  auto operator<=>(const Bit&) const = default;

  uint32_t id = 0;
};
constexpr Bit kFalse{0};
constexpr Bit kTrue{1};

// The integer low + B * high. The range comes from the words that were added, and may be tighter than the forms show.
struct Sum {
  static Sum of(int64_t constant) { return {.low = {.constant = constant}, .range = {constant, constant}}; }
  Sum& add(const Sum& other, int32_t factor = 1);

  Form low;
  Form high;
  Range range;
};

enum class Operation : uint8_t {
  Input,        // Of unknown origin.
  Product,      // a * b, in full
  And,          // a & b
  Or,           // a | b
  Xor,          // a ^ b
  Funnel,       // the low word of (b:a) >> c
  SignedShift,  // a >> c, filled with its sign
  Select,       // bit c ? a : b
  Equal,        // a == b
  BitOr,        // bit a | bit b
  BitXor,       // bit a ^ bit b
};

// What is not linear. Operands are the ids of words or bits, or a count.
struct Application {
  bool operator==(const Application&) const = default;

  Operation operation = Operation::Input;
  uint32_t a = 0;
  uint32_t b = 0;
  uint32_t c = 0;
};

struct Column {
  const Form* sum;  // N. Its lead is positive and its constant is in [0, B).
  Form carry;       // floor(N / B): the column's own carry atom, unless ranges made it linear.
  Range sumRange;
  Range digitRange;
};

class Algebra {
 public:
  // Smaller words than 32 bits serve exhaustive tests.
  explicit Algebra(unsigned wordBits = 32);

  [[nodiscard]] unsigned wordBits() const { return wordBits_; }
  [[nodiscard]] uint64_t allOnes() const { return (uint64_t{1} << wordBits_) - 1; }

  Word constant(uint64_t value);  // Cut to a word.
  Word input(uint64_t max);
  Word complement(Word word);
  // The word that an operation gives, which has to lie in `range`.
  Word apply(const Application& application, Range range);
  // Ask this before simplifying: more is known as time goes on, and the same operands have to give the same word.
  [[nodiscard]] std::optional<Word> find(const Application& application) const;
  Sum product(Word a, Word b);

  [[nodiscard]] Sum valueOf(Word word) const;
  [[nodiscard]] Sum valueOf(Bit bit) const;
  // The digit sum mod B, and the carry floor(sum / B).
  std::pair<Word, Sum> split(Sum sum);
  // The sum has to be 0 or 1.
  Bit bitOf(Sum sum);
  Range rangeOf(const Form& form, unsigned depth = 0);
  // Slower, and sharper for a sum that a mask has been added to.
  Range rangeByCases(const Form& form);

  [[nodiscard]] Range rangeOf(Word word) const;
  [[nodiscard]] std::optional<uint64_t> constantOf(Word word) const;
  // What the column is the plain result of, or null if it is a sum.
  [[nodiscard]] const Application* applicationOf(ColumnId column) const;
  // Null unless the word is the result of that operation, and not its complement.
  [[nodiscard]] const Application* applicationOf(Word word, Operation operation) const;

  [[nodiscard]] size_t columnCount() const { return columns_.size(); }
  [[nodiscard]] const Column& column(ColumnId id) const { return columns_[id]; }
  [[nodiscard]] const Application& application(AtomId atom) const { return atoms_[atom].application; }
  // The column that a carry comes out of, or that holds any other atom but a product.
  [[nodiscard]] static ColumnId sourceOfCarry(AtomId atom) { return atom - kCarryAtom; }
  [[nodiscard]] ColumnId columnOfAtom(AtomId atom) const { return atoms_[atom].column; }

  // Whether a form has grown past what is worth the time. All results are still right, but the caller has to stop
  // soon, before a coefficient overflows.
  [[nodiscard]] bool isOvergrown() const { return overgrown_; }

 private:
  struct Atom {
    Application application;
    Range range;
    ColumnId column = 0;
  };
  struct ApplicationHash {
    size_t operator()(const Application& application) const;
  };

  [[nodiscard]] int64_t base() const { return int64_t{1} << wordBits_; }
  void addColumn(const Form& sum, const Form& high, Range wholeRange);
  [[nodiscard]] std::optional<Word> undoneBy(Word multiple, Word factor) const;
  [[nodiscard]] Range plainRange(const Term& term) const;
  void learn(const Form& form, const Range& range);
  Range rangeOfCarries(Form carries, unsigned depth);
  [[nodiscard]] std::optional<ColumnId> maskIn(const Form& form, unsigned depth) const;
  Range rangeGiven(Form form, const Form& zero, unsigned depth);
  // The sum of the columns that the carries come out of, and the range of what their digits take from it.
  [[nodiscard]] std::pair<Form, Range> expanded(const Form& carries) const;
  [[nodiscard]] Range dividedByBase(const Range& range) const;

  unsigned wordBits_;
  std::deque<Atom> atoms_;
  std::deque<Column> columns_;
  boost::unordered_flat_map<Application, AtomId, ApplicationHash> atomIds_;
  boost::unordered_node_map<Form, ColumnId, FormHash> columnIds_;
  boost::unordered_flat_map<Form, Range, FormHash> knownRanges_;
  boost::unordered_flat_map<AtomId, ColumnId> masks_;  // Columns of 0 or all ones, by their lead.
  bool overgrown_ = false;
};

}  // namespace ptxopt::passes::carry
