// Splits text into the tokens of PtxLexer.g4.
#pragma once

#include <array>
#include <limits>

#include "grammar/lexeme.h"
#include "grammar/scanner_table.h"

namespace ptxopt::grammar {

class Scanner {
 public:
  static constexpr size_t kEnd = std::numeric_limits<size_t>::max();  // ANTLR's EOF.

  explicit Scanner(std::string_view text) : text_(text) { advance(); }

  [[nodiscard]] const Lexeme& last() const { return batch_[next_ - 1]; }
  [[nodiscard]] const Lexeme& next() const { return batch_[next_]; }
  void advance() {
    if (++next_ >= count_) scanBatch();
  }

 private:
  static constexpr uint32_t kBatchBytes = 512;
  struct Match {
    uint32_t begin;
    uint32_t end;
    uint32_t state;
  };

  void scanBatch();
  void scanUpTo(uint32_t stop);
  void backUp();
  void add(const Match& match);

  std::string_view text_;
  Match current_{.state = ScannerStep::kStart};  // The token under way.
  // The last token of the batch before, then at most one for each byte, one from backing up, and the end.
  std::array<Lexeme, kBatchBytes + 3> batch_;
  size_t count_ = 1;
  size_t next_ = 0;
};

}  // namespace ptxopt::grammar
