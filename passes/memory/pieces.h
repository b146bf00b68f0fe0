// The elements of loads and stores, and the code that moves them into and out of whole words.
#pragma once

#include "passes/pass.h"

namespace ptxopt::passes {

// One element of an access.
struct Piece {
  ir::Position position;
  size_t operand;
  int64_t offset;
  unsigned size;
};

// Appends the elements of an access that begins at `offset`.
void appendPieces(const ir::Function& function, ir::Position position, int64_t offset, std::vector<Piece>& pieces);

// An access's opcode and modifiers without its shape and type, such as "ld.global.nc".
std::string qualifiersOf(const ir::Mnemonic& mnemonic);

// The access `qualifiers.vN.bM` of N elements of `size` bytes each.
ir::Statement makeAccess(const Rewriter& rewriter, std::string_view qualifiers, ir::Operand address,
                         std::span<const ir::Operand> elements, unsigned size);

// Gives a loaded piece its value from elements of `size` bytes that begin at offset 0. Inserts before its load.
void extractPiece(PassContext& context, const Piece& piece, std::span<const ir::Operand> elements, unsigned size);

// The `count` elements of `size` bytes from offset 0 on that stored pieces make up, computed before `position`.
std::vector<ir::Operand> joinPieces(PassContext& context, std::span<const Piece> pieces, unsigned size, unsigned count,
                                    ir::Position position);

}  // namespace ptxopt::passes
