#include "tests/proofs/semantics.h"

#include <stdexcept>

namespace ptxopt::tests {
namespace {

using ir::Modifier;
using ir::Opcode;
using z3::expr;

unsigned widthOf(const expr& bits) { return bits.get_sort().bv_size(); }

expr number(const expr& like, int64_t value) { return like.ctx().bv_val(value, widthOf(like)); }

expr byteOf(const expr& word, unsigned index, bool isSigned) {
  return resized(word.extract((8 * index) + 7, 8 * index), 32, isSigned);
}

expr less(const expr& a, const expr& b, bool isSigned) { return isSigned ? z3::slt(a, b) : z3::ult(a, b); }

expr distance(const expr& a, const expr& b, bool isSigned) { return z3::ite(less(a, b, isSigned), b - a, a - b); }

// Z3's shifts, like PTX's, give zeros or signs for a count beyond the width.
expr shifted(const ir::Mnemonic& mnemonic, const expr& value, const expr& count) {
  const bool isSigned = ir::isSigned(mnemonic.type);
  const unsigned width = std::max(widthOf(value), 32U);
  const expr wide = resized(value, width, isSigned);
  const expr by = resized(count, width);
  if (mnemonic.opcode == Opcode::Shl) return resized(z3::shl(wide, by), widthOf(value));
  return resized(isSigned ? z3::ashr(wide, by) : z3::lshr(wide, by), widthOf(value));
}

expr compared(const ir::Mnemonic& mnemonic, const expr& a, const expr& b) {
  using enum ir::Comparison;
  const bool isSigned = ir::isSigned(mnemonic.type);
  switch (mnemonic.comparison) {
    case Eq: return a == b;
    case Ne: return a != b;
    case Lt: return less(a, b, isSigned);
    case Le: return !less(b, a, isSigned);
    case Gt: return less(b, a, isSigned);
    default: return !less(a, b, isSigned);
  }
}

expr permuted(const std::vector<expr>& in) {
  z3::expr_vector bytes(in[0].ctx());
  for (unsigned nibble = 4; nibble-- > 0;) {
    const expr index = resized(in[2].extract((4 * nibble) + 2, 4 * nibble), 64);
    const expr byte = z3::lshr(z3::concat(in[1], in[0]), index * 8).extract(7, 0);
    bytes.push_back(z3::ite(in[2].extract((4 * nibble) + 3, (4 * nibble) + 3) == 1, z3::ashr(byte, 7), byte));
  }
  return z3::concat(bytes);
}

expr field(const ir::Mnemonic& mnemonic, const std::vector<expr>& in) {
  const unsigned width = widthOf(in[0]);
  const expr first = resized(in[in.size() - 2].extract(7, 0), width);
  const expr length = resized(in.back().extract(7, 0), width);
  const expr mask = ~z3::shl(number(in[0], -1), length);
  if (mnemonic.opcode == Opcode::Bfi) return (in[1] & ~z3::shl(mask, first)) | z3::shl(in[0] & mask, first);
  if (!ir::isSigned(mnemonic.type)) return z3::lshr(in[0], first) & mask;
  const expr low = z3::ashr(in[0], first);
  const expr isNegative = length != 0 && z3::ashr(low, length - 1).extract(0, 0) == 1;
  return z3::ite(isNegative, low | ~mask, low & mask);
}

expr packed(const ir::Mnemonic& mnemonic, const std::vector<expr>& in) {
  const unsigned width = ir::bitWidth(mnemonic.type);
  const auto most = static_cast<int64_t>(ir::lowMask(width - (ir::isSigned(mnemonic.type) ? 1 : 0)));
  const auto clamped = [&](const expr& x) {
    const expr least = number(x, ir::isSigned(mnemonic.type) ? -most - 1 : 0);
    return z3::ite(z3::slt(x, least), least, z3::ite(z3::slt(number(x, most), x), number(x, most), x))
        .extract(width - 1, 0);
  };
  const expr pair = z3::concat(clamped(in[0]), clamped(in[1]));
  return width == 16 ? pair : z3::concat(in[2].extract(15, 0), pair);
}

expr sumOverBytes(Solver& solver, const ir::Mnemonic& mnemonic, const std::vector<expr>& in) {
  expr sum = in[2];
  for (unsigned index = 0; index < 4; ++index) {
    const expr a = byteOf(in[0], index, ir::isSigned(mnemonic.type));
    const expr b = byteOf(in[1], index, ir::isSigned(mnemonic.sourceType));
    sum = solver.shared(sum + solver.shared(mnemonic.opcode == Opcode::Dp4a ? a * b : distance(a, b, true)));
  }
  return sum;
}

expr byteDistances(const ir::Mnemonic& mnemonic, const std::vector<expr>& in) {
  const bool isSigned = ir::isSigned(mnemonic.sourceType);
  z3::expr_vector bytes(in[0].ctx());
  for (unsigned index = 4; index-- > 0;) {
    bytes.push_back(resized(distance(byteOf(in[0], index, isSigned), byteOf(in[1], index, isSigned), true), 8));
  }
  return z3::concat(bytes);
}

expr integerFormulaOf(Solver& solver, const ir::Mnemonic& mnemonic, const std::vector<expr>& in) {
  const bool isSigned = ir::isSigned(mnemonic.type);
  const unsigned width = ir::bitWidth(mnemonic.slotType(0));
  const auto product = [&] { return resized(in[0], width, isSigned) * resized(in[1], width, isSigned); };
  switch (mnemonic.opcode) {
    case Opcode::Add: return in[0] + in[1];
    case Opcode::Sub: return in[0] - in[1];
    case Opcode::Neg: return -in[0];
    case Opcode::Abs: return distance(in[0], number(in[0], 0), true);
    case Opcode::Sad: return in[2] + distance(in[0], in[1], isSigned);
    case Opcode::Mul: return product();
    case Opcode::Mad: return in[2] + product();
    case Opcode::Min: return z3::ite(less(in[0], in[1], isSigned), in[0], in[1]);
    case Opcode::Max: return z3::ite(less(in[0], in[1], isSigned), in[1], in[0]);
    case Opcode::Not: return ~in[0];
    case Opcode::And: return in[0] & in[1];
    case Opcode::Or: return in[0] | in[1];
    case Opcode::Xor: return in[0] ^ in[1];
    case Opcode::Shl:
    case Opcode::Shr: return shifted(mnemonic, in[0], in[1]);
    case Opcode::Shf: {
      const expr both = z3::concat(in[1], in[0]);
      const expr count = resized(in[2].extract(4, 0), 64);
      return mnemonic.has(Modifier::Left) ? z3::shl(both, count).extract(63, 32) : z3::lshr(both, count).extract(31, 0);
    }
    case Opcode::Bfe:
    case Opcode::Bfi: return field(mnemonic, in);
    case Opcode::Prmt: return permuted(in);
    case Opcode::Dp4a: return sumOverBytes(solver, mnemonic, in);
    case Opcode::Vabsdiff4:
      return mnemonic.has(Modifier::Add) ? sumOverBytes(solver, mnemonic, in) : byteDistances(mnemonic, in);
    case Opcode::Setp: return bitOf(compared(mnemonic, in[0], in[1]));
    case Opcode::Cvt:
      return mnemonic.has(Modifier::Pack) ? packed(mnemonic, in)
                                          : resized(in[0], width, ir::isSigned(mnemonic.sourceType));
    default: throw std::runtime_error("no formula for " + mnemonic.text);
  }
}

}  // namespace

expr resized(const expr& bits, unsigned width, bool isSigned) {
  if (width <= widthOf(bits)) return bits.extract(width - 1, 0);
  return isSigned ? z3::sext(bits, width - widthOf(bits)) : z3::zext(bits, width - widthOf(bits));
}

expr bitOf(const expr& condition) {
  return z3::ite(condition, condition.ctx().bv_val(1, 1), condition.ctx().bv_val(0, 1));
}

expr formulaOf(Solver& solver, const ir::Mnemonic& mnemonic, const std::vector<expr>& sources) {
  if (mnemonic.opcode == Opcode::Selp) return z3::ite(sources[2] == 1, sources[0], sources[1]);
  expr result = ir::isFloat(mnemonic.type) ? floatFormulaOf(solver, mnemonic, sources)
                                           : integerFormulaOf(solver, mnemonic, sources);
  if (mnemonic.opcode != Opcode::Setp || sources.size() == 2) return result;
  return mnemonic.has(Modifier::Or) ? result | sources[2] : result & sources[2];
}

}  // namespace ptxopt::tests
