// Multiplication in NIST P-256 with the Solinas reduction, on 32-bit words and a signed 64-bit accumulator.
#include "../limbs.h"
NUMBER(Fe, u32, 8);
typedef long long i64;
INLINE Fe step(Fe a, Fe b) {
  u32 c[16] = {0};
  EACH(i, 8) {
    u32 carry = 0;
    EACH(j, 8) c[i + j] = mac32(c[i + j], a.v[j], b.v[i], &carry);
    c[i + 8] = carry;
  }
#define C(i) (i64)c[i]
  i64 s[8] = {C(0) + C(8) + C(9) - C(11) - C(12) - C(13) - C(14),
              C(1) + C(9) + C(10) - C(12) - C(13) - C(14) - C(15),
              C(2) + C(10) + C(11) - C(13) - C(14) - C(15),
              C(3) + 2 * C(11) + 2 * C(12) + C(13) - C(15) - C(8) - C(9),
              C(4) + 2 * C(12) + 2 * C(13) + C(14) - C(9) - C(10),
              C(5) + 2 * C(13) + 2 * C(14) + C(15) - C(10) - C(11),
              C(6) + 3 * C(14) + 2 * C(15) + C(13) - C(8) - C(9),
              C(7) + 3 * C(15) + C(8) - C(10) - C(11) - C(12) - C(13)};
  i64 sum = 0;
  EACH(j, 8) sum += s[j], a.v[j] = (u32)sum, sum >>= 32;
  i64 top = sum;
  sum = 0;
  EACH(j, 8) sum += a.v[j] + (j == 0 || j == 7 ? top : j == 3 || j == 6 ? -top : 0), a.v[j] = (u32)sum, sum >>= 32;
  return a;
}
ITERATE(Fe, step)
