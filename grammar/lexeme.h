// A token (ANTLR has taken that name), and the error that reading can end with.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#include "ir/statement.h"

namespace ptxopt::grammar {

struct Lexeme {
  [[nodiscard]] uint32_t end() const { return offset + static_cast<uint32_t>(text.size()); }
  [[nodiscard]] ir::Span span() const { return {offset, end()}; }

  size_t type = 0;
  uint32_t offset = 0;
  std::string_view text;
};

// The reader turns this into a ReadError, which has the line and column.
struct SyntaxError : std::runtime_error {
  SyntaxError(uint32_t at, const std::string& message) : std::runtime_error(message), offset(at) {}

  uint32_t offset;
};

}  // namespace ptxopt::grammar
