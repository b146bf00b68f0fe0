// Gathers the terms of one expression: a name, a number, or a name with an offset.
#pragma once

#include <bit>
#include <boost/container/small_vector.hpp>
#include <optional>
#include <utility>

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
  using Literal = Expression::Literal;

  Expression& current();
  void floating(Literal literal, uint64_t bits);

  Expression expression_;
  bool taken_ = false;
  bool negative_ = false;
  bool afterBar_ = false;
};

// These run for every operand and every element of an initializer.

inline std::optional<uint64_t> Expression::bitsAs(ir::Type type) const {
  using ir::Type;
  switch (literal) {
    case Literal::Integer:
      if (type == Type::Pred) return bits != 0 ? 1 : 0;
      if (ir::isInteger(type) && type != Type::B128) return bits & ir::lowMask(ir::bitWidth(type));
      break;
    case Literal::Float32:
      if (type == Type::F32 || type == Type::B32) return bits;
      break;
    case Literal::Float64:
    case Literal::Decimal:
      if (type == Type::F64 || (type == Type::B64 && literal == Literal::Float64)) return bits;
      if (type == Type::F32) return std::bit_cast<uint32_t>(static_cast<float>(std::bit_cast<double>(bits)));
      break;
    case Literal::None: break;
  }
  return std::nullopt;
}

inline Expression& Terms::current() {
  if (std::exchange(taken_, false)) {
    expression_.names.clear();
    expression_.bits = 0;
    expression_.literal = Literal::None;
    expression_.inverted = false;
    expression_.understood = true;
  }
  return expression_;
}

inline const Expression& Terms::take() {
  Expression& expression = current();
  const bool isPlainName = expression.names.size() == 1 && expression.literal == Literal::None;
  const bool isPair = expression.names.size() == 2 && expression.literal == Literal::None;
  if ((expression.inverted && !isPlainName) || (afterBar_ && !isPair)) giveUp();
  taken_ = true;
  negative_ = afterBar_ = false;
  return expression;
}

inline void Terms::name(const Lexeme& token) {
  Expression& expression = current();
  if (negative_ || expression.literal != Literal::None || expression.names.size() != (afterBar_ ? 1 : 0)) giveUp();
  expression.names.push_back(token);
}

inline void Terms::integer(const Lexeme& token) {
  Expression& expression = current();
  if (expression.literal > Literal::Integer) giveUp();
  expression.literal = Literal::Integer;
  expression.bits += negative_ ? 0 - integerValue(token) : integerValue(token);
}

}  // namespace ptxopt::grammar
