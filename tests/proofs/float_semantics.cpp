#include <stdexcept>

#include "tests/proofs/real.h"
#include "tests/proofs/semantics.h"

namespace ptxopt::tests {
namespace {

using ir::Modifier;
using ir::Opcode;
using ir::Type;
using z3::expr;

// The bits of one lane of a float type.
class Format : public ir::FloatFormat {
 public:
  Format(z3::context& context, Type type) : FloatFormat(of(type)), context_(context) {
    if (type == Type::F64) throw std::runtime_error("no formulas for f64");
  }

  [[nodiscard]] expr nan() const { return context_.bv_val(canonicalNan(), width()); }
  [[nodiscard]] expr signOf(const expr& bits) const { return bits & ~nan(); }
  [[nodiscard]] expr magnitudeOf(const expr& bits) const { return bits & nan(); }
  [[nodiscard]] expr isTiny(const expr& bits) const { return bits.extract(width() - 2, fractionBits) == 0; }
  [[nodiscard]] expr withoutSubnormal(const expr& bits) const { return z3::ite(isTiny(bits), signOf(bits), bits); }
  // Comparisons are left to Z3's theory of floats.
  [[nodiscard]] expr comparable(const expr& bits) const {
    return bits.mk_from_ieee_bv(context_.fpa_sort(exponentBits, fractionBits + 1));
  }

 private:
  z3::context& context_;
};

expr compared(ir::Comparison comparison, const expr& a, const expr& b) {
  using enum ir::Comparison;
  switch (comparison) {
    case Eq: return z3::fp_eq(a, b);
    case Ne: return a < b || a > b;
    case Lt: return a < b;
    case Le: return a <= b;
    case Gt: return a > b;
    case Ge: return a >= b;
    case Equ: return !(a < b || a > b);
    case Neu: return !z3::fp_eq(a, b);
    case Ltu: return !(a >= b);
    case Leu: return !(a > b);
    case Gtu: return !(a <= b);
    case Geu: return !(a < b);
    case Num: return !a.mk_is_nan() && !b.mk_is_nan();
    default: return a.mk_is_nan() || b.mk_is_nan();
  }
}

expr minOrMax(const ir::Mnemonic& mnemonic, const Format& format, const std::vector<expr>& in) {
  const expr a = mnemonic.has(Modifier::Abs) ? format.magnitudeOf(in[0]) : in[0];
  const expr b = mnemonic.has(Modifier::Abs) ? format.magnitudeOf(in[1]) : in[1];
  const expr x = format.comparable(a);
  const expr y = format.comparable(b);
  // As signed integers, -0 is below +0.
  const expr isBelow = x < y || (z3::fp_eq(x, y) && z3::slt(a, b));
  const expr picksFirst = y.mk_is_nan() || (!x.mk_is_nan() && (mnemonic.opcode == Opcode::Min ? isBelow : !isBelow));
  const expr picked = z3::ite(picksFirst, a, b);
  const expr isNan = mnemonic.has(Modifier::NaN) ? x.mk_is_nan() || y.mk_is_nan() : x.mk_is_nan() && y.mk_is_nan();
  return z3::ite(isNan, format.nan(), mnemonic.has(Modifier::Xorsign) ? picked | format.signOf(in[0] ^ in[1]) : picked);
}

Real exactResult(Solver& solver, const ir::Mnemonic& mnemonic, const Format& format, const std::vector<expr>& in) {
  const auto real = [&](const expr& bits) { return Real::ofFloat(bits, format).sharedBy(solver); };
  switch (mnemonic.opcode) {
    case Opcode::Abs: return real(format.magnitudeOf(in[0]));
    case Opcode::Neg: return real(in[0] ^ ~format.nan());
    case Opcode::Add: return real(in[0]).plus(real(in[1]), mnemonic.rounding);
    case Opcode::Sub: return real(in[0]).plus(real(in[1] ^ ~format.nan()), mnemonic.rounding);
    case Opcode::Mul: return real(in[0]).times(real(in[1]));
    case Opcode::Fma: return real(in[0]).times(real(in[1])).sharedBy(solver).plus(real(in[2]), mnemonic.rounding);
    default: throw std::runtime_error("no formula for " + mnemonic.text);
  }
}

expr converted(const ir::Mnemonic& mnemonic, const Format& format, const expr& bits) {
  if (ir::isSigned(mnemonic.sourceType)) return Real::ofSigned(bits).rounded(format, mnemonic.rounding);
  if (mnemonic.sourceType == Type::BF16 && mnemonic.type == Type::F32) {
    return z3::concat(bits, bits.ctx().bv_val(0, 16));
  }
  const Format source(bits.ctx(), mnemonic.sourceType);
  return Real::ofFloat(mnemonic.has(Modifier::Ftz) ? source.withoutSubnormal(bits) : bits, source)
      .rounded(format, mnemonic.rounding);
}

expr laneFormula(Solver& solver, const ir::Mnemonic& mnemonic, const Format& format, const std::vector<expr>& in) {
  switch (mnemonic.opcode) {
    case Opcode::Setp: return bitOf(compared(mnemonic.comparison, format.comparable(in[0]), format.comparable(in[1])));
    case Opcode::Testp: return bitOf(format.isTiny(in[0]) && format.magnitudeOf(in[0]) != 0);
    case Opcode::Copysign: return format.signOf(in[0]) | format.magnitudeOf(in[1]);
    case Opcode::Min:
    case Opcode::Max: return minOrMax(mnemonic, format, in);
    default: break;
  }
  // Flushing after rounding is right for sums. For a product it is off by one case, which cancels here, since no
  // rule gives a product .ftz.
  const expr bits = exactResult(solver, mnemonic, format, in).sharedBy(solver).rounded(format, mnemonic.rounding);
  return mnemonic.has(Modifier::Ftz) ? format.withoutSubnormal(bits) : bits;
}

}  // namespace

expr floatFormulaOf(Solver& solver, const ir::Mnemonic& mnemonic, const std::vector<expr>& sources) {
  const Format format(sources[0].ctx(), mnemonic.type);
  z3::expr_vector lanes(sources[0].ctx());
  if (mnemonic.opcode == Opcode::Cvt) {
    for (const expr& source : sources) lanes.push_back(converted(mnemonic, format, source));
    return z3::concat(lanes);
  }
  for (unsigned end = ir::bitWidth(mnemonic.type); end > 0; end -= format.width()) {
    std::vector<expr> in;
    for (const expr& source : sources) {
      if (source.get_sort().bv_size() == 1) continue;
      const expr bits = source.extract(end - 1, end - format.width());
      in.push_back(mnemonic.has(Modifier::Ftz) ? format.withoutSubnormal(bits) : bits);
    }
    lanes.push_back(laneFormula(solver, mnemonic, format, in));
  }
  return z3::concat(lanes);
}

}  // namespace ptxopt::tests
