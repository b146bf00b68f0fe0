// IEEE arithmetic as bit-vector formulas. Z3 has a theory of floats, but there a sum in f32 and one in f16 share no
// term, and comparing them takes minutes. Here every format unpacks into the same form.
#pragma once

#include "ir/soft_float.h"
#include "tests/proofs/solver.h"

namespace ptxopt::tests {

// A number before rounding, in one bit-vector. Equal numbers have equal bits, and there is one NaN.
class Real {
 public:
  static Real ofFloat(const z3::expr& bits, ir::FloatFormat format);
  static Real ofSigned(const z3::expr& integer);

  [[nodiscard]] Real sharedBy(Solver& solver) const { return Real(solver.shared(bits_)); }
  // Of two floats.
  [[nodiscard]] Real times(const Real& other) const;
  // Of floats or their products. The rounding mode decides only the sign of an exact zero.
  [[nodiscard]] Real plus(const Real& other, ir::Rounding rounding) const;
  // A NaN becomes the canonical one.
  [[nodiscard]] z3::expr rounded(ir::FloatFormat format, ir::Rounding rounding) const;

 private:
  explicit Real(z3::expr bits) : bits_(std::move(bits)) {}
  // A finite one is significand * 2^exponent, where the significand's top bit is worth 1 and need not be set.
  Real(const z3::expr& isNan, const z3::expr& isInfinite, const z3::expr& isNegative, z3::expr exponent,
       z3::expr significand);

  [[nodiscard]] z3::expr flag(unsigned index) const;
  [[nodiscard]] z3::expr isNan() const { return flag(2); }
  [[nodiscard]] z3::expr isInfinite() const { return flag(1); }
  [[nodiscard]] z3::expr isNegative() const { return flag(0); }
  [[nodiscard]] z3::expr isZero() const { return !isInfinite() && significand() == 0; }
  [[nodiscard]] z3::expr exponent() const;
  [[nodiscard]] z3::expr significand() const;

  z3::expr bits_;
};

}  // namespace ptxopt::tests
