#include "passes/bits/words.h"

#include <spdlog/fmt/fmt.h>

namespace ptxopt::passes {

using ir::Operand;
using ir::Position;

Operand resize(Rewriter& rewriter, Position position, Operand value, unsigned from, unsigned to, bool isSigned) {
  if (from == to) return value;
  return rewriter.compute(position, fmt::format("cvt.{0}{1}.{0}{2}", isSigned && to > from ? 's' : 'u', to, from),
                          {value});
}

Operand permute(Rewriter& rewriter, Position position, Operand low, Operand high, unsigned selector) {
  return rewriter.compute(position, "prmt.b32", {low, high, Operand::immediate(selector)});
}

Operand extractBytes(Rewriter& rewriter, Position position, Operand word, unsigned first, unsigned count,
                     bool isSigned) {
  const unsigned fill = isSigned ? 8 + first + count - 1 : 4;
  unsigned selector = 0;
  for (unsigned byte = 0; byte < 4; ++byte) selector |= (byte < count ? first + byte : fill) << (4 * byte);
  return permute(rewriter, position, word, Operand::immediate(0), selector);
}

Operand useWord(Rewriter& rewriter, const ir::Function& function, Word word, Position position) {
  const Operand whole = rewriter.use(word.value, position);
  const unsigned width = ir::bitWidth(function.typeOf(whole.id));
  if (width == 64) return rewriter.split(position, whole, 64).at(word.index);
  return resize(rewriter, position, whole, width, 32, false);
}

}  // namespace ptxopt::passes
