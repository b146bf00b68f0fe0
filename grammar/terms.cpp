#include "grammar/terms.h"

#include <bit>
#include <charconv>
#include <utility>

namespace ptxopt::grammar {
namespace {

using Literal = Expression::Literal;

uint64_t parseDigits(std::string_view digits, int base, const Lexeme& token) {
  uint64_t value = 0;
  for (const char digit : digits) {
    const int number = digit <= '9' ? digit - '0' : (digit | 0x20) - 'a' + 10;
    if (number >= base) throw SyntaxError(token.offset, "a number with a leading 0 is octal");
    value = (value * static_cast<uint64_t>(base)) + static_cast<uint64_t>(number);
  }
  return value;
}

}  // namespace

uint64_t integerValue(const Lexeme& token) {
  std::string_view digits = token.text;
  if (digits.back() == 'U') digits.remove_suffix(1);
  if (digits.size() < 2 || digits[0] != '0') return parseDigits(digits, 10, token);
  switch (digits[1] | 0x20) {
    case 'x': return parseDigits(digits.substr(2), 16, token);
    case 'b': return parseDigits(digits.substr(2), 2, token);
    default: return parseDigits(digits, 8, token);
  }
}

std::optional<uint64_t> Expression::bitsAs(ir::Type type) const {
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

Expression& Terms::current() {
  if (std::exchange(taken_, false)) {
    expression_.names.clear();
    expression_.bits = 0;
    expression_.literal = Literal::None;
    expression_.inverted = false;
    expression_.understood = true;
  }
  return expression_;
}

const Expression& Terms::take() {
  Expression& expression = current();
  const bool isPlainName = expression.names.size() == 1 && expression.literal == Literal::None;
  const bool isPair = expression.names.size() == 2 && expression.literal == Literal::None;
  if ((expression.inverted && !isPlainName) || (afterBar_ && !isPair)) giveUp();
  taken_ = true;
  negative_ = afterBar_ = false;
  return expression;
}

void Terms::name(const Lexeme& token) {
  Expression& expression = current();
  if (negative_ || expression.literal != Literal::None || expression.names.size() != (afterBar_ ? 1 : 0)) giveUp();
  expression.names.push_back(token);
}

void Terms::integer(const Lexeme& token) {
  Expression& expression = current();
  if (expression.literal > Literal::Integer) giveUp();
  expression.literal = Literal::Integer;
  expression.bits += negative_ ? 0 - integerValue(token) : integerValue(token);
}

void Terms::hexFloat(const Lexeme& token) {
  if (negative_) giveUp();
  const bool isDouble = (token.text[1] | 0x20) == 'd';
  floating(isDouble ? Literal::Float64 : Literal::Float32, parseDigits(token.text.substr(2), 16, token));
}

void Terms::decimalFloat(const Lexeme& token) {
  double value = 0;
  if (std::from_chars(token.text.begin(), token.text.end(), value).ec != std::errc{}) giveUp();
  floating(Literal::Decimal, std::bit_cast<uint64_t>(negative_ ? -value : value));
}

void Terms::floating(Literal literal, uint64_t bits) {
  Expression& expression = current();
  if (expression.literal != Literal::None || !expression.names.empty()) giveUp();
  expression.literal = literal;
  expression.bits = bits;
}

void Terms::invert() {
  if (std::exchange(current().inverted, true)) giveUp();
}

}  // namespace ptxopt::grammar
