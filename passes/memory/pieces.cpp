#include "passes/memory/pieces.h"

#include <spdlog/fmt/fmt.h>

#include <ranges>

#include "passes/bits/words.h"

namespace ptxopt::passes {

using ir::Operand;
using ir::Position;
using ir::Statement;

void appendPieces(const ir::Function& function, Position position, int64_t offset, std::vector<Piece>& pieces) {
  const Statement& access = function.body[position];
  const unsigned size = ir::bitWidth(access.type()) / 8;
  for (size_t index = 0; index < access.operands.size(); ++index) {
    if (access.operands[index].address) continue;
    pieces.push_back({.position = position, .operand = index, .offset = offset, .size = size});
    offset += size;
  }
}

std::string qualifiersOf(const ir::Mnemonic& mnemonic) {
  std::string qualifiers;
  for (const auto part : mnemonic.text | std::views::split('.')) {
    const std::string_view word(part.begin(), part.end());
    if (ir::typeNamed(word) || word == "v2" || word == "v4" || word == "v8") continue;
    qualifiers.append(qualifiers.empty() ? "" : ".").append(word);
  }
  return qualifiers;
}

Statement makeAccess(const Rewriter& rewriter, std::string_view qualifiers, Operand address,
                     std::span<const Operand> elements, unsigned size) {
  const std::string shape = elements.size() > 1 ? fmt::format(".v{}", elements.size()) : "";
  const std::string mnemonic = fmt::format("{}{}.b{}", qualifiers, shape, 8 * size);
  const ir::Slot data = ir::Slot::vector(elements);
  return qualifiers.starts_with("st") ? rewriter.make(mnemonic, {address, data})
                                      : rewriter.make(mnemonic, {data, address});
}

void extractPiece(PassContext& context, const Piece& piece, std::span<const Operand> elements, unsigned size) {
  Rewriter& rewriter = context.rewriter;
  const Statement& load = context.function.body[piece.position];
  const Operand& target = load.operands[piece.operand];
  if (!target.isRegister()) return;
  const unsigned targetWidth = ir::bitWidth(context.function.typeOf(target.id));
  const bool isSigned = ir::isSigned(load.type());
  const auto index = static_cast<size_t>(piece.offset / size);
  const auto byte = static_cast<unsigned>(piece.offset % size);

  Operand value = elements[index];
  unsigned width = 8 * std::max(piece.size, 4U);
  if (piece.size > size) {
    value = rewriter.compute(piece.position, "mov.b64", {ir::Slot::vector(elements.subspan(index, 2))});
  } else if (piece.size == 2 && targetWidth == 16) {
    value = rewriter.split(piece.position, value, 32).at(byte / 2);
    width = 16;
  } else if (piece.size < 4) {
    value = extractBytes(rewriter, piece.position, value, byte, piece.size, isSigned);
  }
  value = resize(rewriter, piece.position, value, width, targetWidth, isSigned);
  const std::string mov = moveOf(targetWidth);
  rewriter.insertBefore(piece.position, rewriter.make(mov, {target, value}));
}

std::vector<Operand> joinPieces(PassContext& context, std::span<const Piece> pieces, unsigned size, unsigned count,
                                Position position) {
  Rewriter& rewriter = context.rewriter;
  const auto resized = [&](const Piece& piece, unsigned width) {
    const Operand value = rewriter.use(piece.position, piece.operand, position);
    if (!value.isRegister()) return value;
    return resize(rewriter, position, value, ir::bitWidth(context.function.typeOf(value.id)), width, false);
  };
  std::vector<Operand> elements(count);
  for (const Piece& piece : pieces) {
    const auto index = static_cast<size_t>(piece.offset / size);
    const auto byte = static_cast<unsigned>(piece.offset % size);
    const auto partner = std::ranges::find(pieces, piece.offset ^ 2, &Piece::offset);
    if (piece.size > size) {
      const Operand whole = rewriter.compute(position, "mov.b64", {resized(piece, 64)});
      std::ranges::copy(rewriter.split(position, whole, 64), elements.begin() + static_cast<ptrdiff_t>(index));
    } else if (piece.size == size) {
      elements[index] = resized(piece, 8 * size);
    } else if (piece.size == 2 && partner != pieces.end() && partner->size == 2) {
      if (byte != 0) continue;
      const std::array halves{resized(piece, 16), resized(*partner, 16)};
      elements[index] = rewriter.compute(position, "mov.b32", {ir::Slot::vector(halves)});
    } else {
      const Operand others = elements[index].isRegister() ? elements[index] : Operand::immediate(0);
      const std::array field{Operand::immediate(uint64_t{8} * byte), Operand::immediate(uint64_t{8} * piece.size)};
      elements[index] = rewriter.compute(position, "bfi.b32", {resized(piece, 32), others, field[0], field[1]});
    }
  }
  // What no piece covers has no meaning.
  std::ranges::replace_if(
      elements, [](const Operand& at) { return at.kind == Operand::Kind::Sink; }, Operand::immediate(0));
  return elements;
}

}  // namespace ptxopt::passes
