// Reads PTX text into a module.
#pragma once

#include <memory>
#include <stdexcept>
#include <string>

#include "ir/module.h"

namespace ptxopt::grammar {

constexpr size_t kMaxInputBytes = size_t{256} << 20;
// Of scopes, lists and parentheses together. ptxas stops at 1,663 scopes.
constexpr unsigned kMaxNesting = 4000;

struct ReadError : std::runtime_error {
  using runtime_error::runtime_error;

  // Both count from 1, and are 0 if the error concerns the whole input.
  size_t line = 0;
  size_t column = 0;
  std::string sourceLine;
};

// Throws ReadError above kMaxInputBytes.
void checkSize(size_t bytes);

// Drops a byte order mark and trailing NULs, which ptxas refuses. Throws ReadError.
std::unique_ptr<ir::Module> read(std::string text);

}  // namespace ptxopt::grammar
