// Splits text into the tokens of PtxLexer.g4, by a table that the build makes from that grammar.
#pragma once

#include <array>
#include <limits>

#include "grammar/lexeme.h"

namespace ptxopt::grammar {

struct ScannerState {
  static constexpr uint16_t kDead = 0;
  static constexpr uint16_t kStart = 1;
  static constexpr uint16_t kNoToken = 0;
  static constexpr uint16_t kSkipped = 0xFFFF;

  std::array<uint16_t, 256> next;
  uint16_t token;
};

extern const ScannerState* const kScannerStates;

class Scanner {
 public:
  static constexpr size_t kEnd = std::numeric_limits<size_t>::max();  // ANTLR's EOF.

  explicit Scanner(std::string_view text) : text_(text) { advance(); }

  [[nodiscard]] const Lexeme& last() const { return last_; }
  [[nodiscard]] const Lexeme& next() const { return next_; }
  void advance();

 private:
  std::string_view text_;
  Lexeme last_;
  Lexeme next_;
};

}  // namespace ptxopt::grammar
