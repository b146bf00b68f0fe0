// Code that brings values to and from the 32-bit words that prmt and dp4a work on. It is inserted before `position`.
#pragma once

#include "passes/rewriter.h"

namespace ptxopt::passes {

// An untyped register cut or extended to another width.
ir::Operand resize(Rewriter& rewriter, ir::Position position, ir::Operand value, unsigned from, unsigned to,
                   bool isSigned);

ir::Operand permute(Rewriter& rewriter, ir::Position position, ir::Operand low, ir::Operand high, unsigned selector);

// `count` bytes of a word from `first` on, extended to 32 bits.
ir::Operand extractBytes(Rewriter& rewriter, ir::Position position, ir::Operand word, unsigned first, unsigned count,
                         bool isSigned);

// Bytes 4 * index to 4 * index + 3 of a value.
struct Word {
  auto operator<=>(const Word&) const = default;

  ir::ValueId value = ir::kNone;
  unsigned index = 0;
};

ir::Operand useWord(Rewriter& rewriter, const ir::Function& function, Word word, ir::Position position);

}  // namespace ptxopt::passes
