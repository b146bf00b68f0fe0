// Gathers the terms of one expression: a name, a number, or a name with an offset.
#pragma once

#include <boost/container/small_vector.hpp>
#include <optional>

#include "grammar/lexeme.h"

namespace ptxopt::grammar {

struct Expression {
  enum class Literal : uint8_t { None, Integer, Float32, Float64, Decimal };

  // The number as an operand of that type, unless ptxas refuses it there or does something surprising.
  [[nodiscard]] std::optional<uint64_t> bitsAs(ir::Type type) const;
  [[nodiscard]] bool isInteger() const { return understood && names.empty() && literal == Literal::Integer; }

  boost::container::small_vector<Lexeme, 2> names;  // If understood: none, one, or the two of `p|q`.
  uint64_t bits = 0;                                // A decimal float has those of a double.
  Literal literal = Literal::None;
  bool inverted = false;  // `!p`
  bool understood = true;
};

uint64_t integerValue(const Lexeme& token);

class Terms {
 public:
  void name(const Lexeme& token);
  void integer(const Lexeme& token);
  void hexFloat(const Lexeme& token);
  void decimalFloat(const Lexeme& token);
  void plus() { negative_ = false; }
  void minus() { negative_ = true; }
  void negate() { negative_ = !negative_; }
  void invert();
  void bar() { afterBar_ = true; }
  void giveUp() { current().understood = false; }

  // Valid until the next expression begins.
  const Expression& take();

 private:
  Expression& current();
  void floating(Expression::Literal literal, uint64_t bits);

  Expression expression_;
  bool taken_ = false;
  bool negative_ = false;
  bool afterBar_ = false;
};

}  // namespace ptxopt::grammar
