// Multiplication in a quadratic extension of BN254 by Karatsuba, reducing only the two results.
#define LIMB 64
#define N 4
#include "montgomery.h"
TABLE u64 P[4] = {0x3c208c16d87cfd47, 0x97816a916871ca8d, 0xb85045b68181585d, 0x30644e72e131a029};
typedef struct { Fe re, im; } Fp2;
INLINE Fp2 step(Fp2 a, Fp2 b) {
  u64 rr[8], ii[8], cross[8], ca = 0, cb = 0, borrow = 0;
  Fe sa, sb;
  EACH(j, 4) sa.v[j] = adc64(a.re.v[j], a.im.v[j], &ca), sb.v[j] = adc64(b.re.v[j], b.im.v[j], &cb);
  product(rr, a.re, b.re), product(ii, a.im, b.im), product(cross, sa, sb);
  EACH(j, 8) cross[j] = sbb(cross[j], rr[j], &borrow);
  borrow = 0;
  EACH(j, 8) cross[j] = sbb(cross[j], ii[j], &borrow);
  borrow = ca = 0;
  EACH(j, 8) rr[j] = sbb(rr[j], ii[j], &borrow);
  EACH(j, 4) rr[j + 4] = adc64(rr[j + 4], P[j] & (0 - borrow), &ca);
  Fp2 r = {redc(rr, P, 0x87d20782e4866389), redc(cross, P, 0x87d20782e4866389)};
  return r;
}
ITERATE(Fp2, step)
