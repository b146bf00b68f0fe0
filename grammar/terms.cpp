#include "grammar/terms.h"

#include <bit>
#include <charconv>
#include <utility>

namespace ptxopt::grammar {
namespace {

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
  if (digits[0] == 'W') return 32;  // WARP_SZ
  if (digits.back() == 'U') digits.remove_suffix(1);
  if (digits.size() < 2 || digits[0] != '0') return parseDigits(digits, 10, token);
  switch (digits[1] | 0x20) {
    case 'x': return parseDigits(digits.substr(2), 16, token);
    case 'b': return parseDigits(digits.substr(2), 2, token);
    default: return parseDigits(digits, 8, token);
  }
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
