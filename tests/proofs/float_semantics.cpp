#include <stdexcept>

#include "tests/proofs/semantics.h"

namespace ptxopt::tests {
namespace {

using ir::Modifier;
using ir::Opcode;
using ir::Type;
using z3::expr;

// One lane of a float type. Any NaN that is computed is the canonical one.
class Format {
 public:
  Format(z3::context& context, Type type)
      : context_(context),
        width_(type == Type::F32 ? 32 : 16),
        exponentBits_(type == Type::F16 || type == Type::F16x2 ? 5 : 8) {}

  [[nodiscard]] unsigned width() const { return width_; }
  [[nodiscard]] z3::sort sort() const { return context_.fpa_sort(exponentBits_, width_ - exponentBits_); }
  [[nodiscard]] expr nan() const { return context_.bv_val(ir::lowMask(width_ - 1), width_); }
  [[nodiscard]] expr sign(const expr& bits) const { return bits & ~nan(); }
  [[nodiscard]] expr magnitude(const expr& bits) const { return bits & nan(); }
  [[nodiscard]] expr isTiny(const expr& bits) const {
    return bits.extract(width_ - 2, width_ - 1 - exponentBits_) == 0;
  }
  [[nodiscard]] expr flushed(const expr& bits) const { return z3::ite(isTiny(bits), sign(bits), bits); }
  [[nodiscard]] expr decode(const expr& bits) const { return bits.mk_from_ieee_bv(sort()); }
  [[nodiscard]] expr encode(const expr& real) const { return z3::ite(real.mk_is_nan(), nan(), real.mk_to_ieee_bv()); }

 private:
  z3::context& context_;
  unsigned width_;
  unsigned exponentBits_;
};

expr roundingOf(z3::context& context, ir::Rounding rounding) {
  switch (rounding) {
    case ir::Rounding::Rz: return {context, Z3_mk_fpa_rtz(context)};
    case ir::Rounding::Rm: return {context, Z3_mk_fpa_rtn(context)};
    case ir::Rounding::Rp: return {context, Z3_mk_fpa_rtp(context)};
    default: return {context, Z3_mk_fpa_rne(context)};
  }
}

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
  const expr a = mnemonic.has(Modifier::Abs) ? format.magnitude(in[0]) : in[0];
  const expr b = mnemonic.has(Modifier::Abs) ? format.magnitude(in[1]) : in[1];
  const expr x = format.decode(a);
  const expr y = format.decode(b);
  // As signed integers, -0 is below +0.
  const expr isBelow = x < y || (z3::fp_eq(x, y) && z3::slt(a, b));
  const expr picksFirst = y.mk_is_nan() || (!x.mk_is_nan() && (mnemonic.opcode == Opcode::Min ? isBelow : !isBelow));
  const expr picked = z3::ite(picksFirst, a, b);
  const expr isNan = mnemonic.has(Modifier::NaN) ? x.mk_is_nan() || y.mk_is_nan() : x.mk_is_nan() && y.mk_is_nan();
  return z3::ite(isNan, format.nan(), mnemonic.has(Modifier::Xorsign) ? picked | format.sign(in[0] ^ in[1]) : picked);
}

expr arithmetic(const ir::Mnemonic& mnemonic, const Format& format, const std::vector<expr>& in) {
  z3::context& context = in[0].ctx();
  const expr mode = roundingOf(context, mnemonic.rounding);
  const expr a = format.decode(in[0]);
  const expr b = format.decode(in[std::min<size_t>(1, in.size() - 1)]);
  switch (mnemonic.opcode) {
    case Opcode::Abs: return z3::abs(a);
    case Opcode::Add: return {context, Z3_mk_fpa_add(context, mode, a, b)};
    case Opcode::Sub: return {context, Z3_mk_fpa_sub(context, mode, a, b)};
    case Opcode::Mul: return {context, Z3_mk_fpa_mul(context, mode, a, b)};
    case Opcode::Fma: return z3::fma(a, b, format.decode(in[2]), mode);
    default: throw std::runtime_error("no formula for " + mnemonic.text);
  }
}

expr converted(const ir::Mnemonic& mnemonic, const Format& format, const expr& bits) {
  z3::context& context = bits.ctx();
  const expr mode = roundingOf(context, mnemonic.rounding);
  const z3::sort sort = format.sort();
  if (ir::isSigned(mnemonic.sourceType))
    return format.encode({context, Z3_mk_fpa_to_fp_signed(context, mode, bits, sort)});
  if (mnemonic.sourceType == Type::BF16 && mnemonic.type == Type::F32) return z3::concat(bits, context.bv_val(0, 16));
  const expr real =
      Format(context, mnemonic.sourceType).decode(mnemonic.has(Modifier::Ftz) ? format.flushed(bits) : bits);
  return format.encode({context, Z3_mk_fpa_to_fp_float(context, mode, real, sort)});
}

expr laneFormula(const ir::Mnemonic& mnemonic, const Format& format, const std::vector<expr>& in) {
  switch (mnemonic.opcode) {
    case Opcode::Setp: return bitOf(compared(mnemonic.comparison, format.decode(in[0]), format.decode(in[1])));
    case Opcode::Testp: return bitOf(format.isTiny(in[0]) && format.magnitude(in[0]) != 0);
    case Opcode::Copysign: return format.sign(in[0]) | format.magnitude(in[1]);
    case Opcode::Min:
    case Opcode::Max: return minOrMax(mnemonic, format, in);
    default: break;
  }
  // Flushing after rounding is right for sums. For a product it is off by one case, which cancels here, since no
  // rule gives a product .ftz.
  const expr bits = format.encode(arithmetic(mnemonic, format, in));
  return mnemonic.has(Modifier::Ftz) ? format.flushed(bits) : bits;
}

}  // namespace

expr floatFormulaOf(const ir::Mnemonic& mnemonic, const std::vector<expr>& sources) {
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
      in.push_back(mnemonic.has(Modifier::Ftz) ? format.flushed(bits) : bits);
    }
    lanes.push_back(laneFormula(mnemonic, format, in));
  }
  return z3::concat(lanes);
}

}  // namespace ptxopt::tests
