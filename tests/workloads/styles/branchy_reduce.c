// Montgomery multiplication with carries by `if`, a compare that leaves early, and a subtraction under a branch.
#include "../kernel.h"
NUMBER(Fe, u64, 4);
TABLE u64 P[4] = {0x43e1f593f0000001, 0x2833e84879b97091, 0xb85045b68181585d, 0x30644e72e131a029};
INLINE u64 mac(u64 a, u64 b, u64 c, u64 *carry) {
  u64 lo = b * c, hi = (u64)((u128)b * c >> 64);
  if ((lo += a) < a) hi++;
  if ((lo += *carry) < *carry) hi++;
  *carry = hi;
  return lo;
}
INLINE int at_least_p(const u64 *t) {
  EACH(j, 4) {
    if (t[3 - j] > P[3 - j]) return 1;
    if (t[3 - j] < P[3 - j]) return 0;
  }
  return 1;
}
INLINE Fe step(Fe a, Fe b) {
  u64 t[9] = {0}, carry;
  EACH(i, 4) {
    carry = 0;
    EACH(j, 4) t[i + j] = mac(t[i + j], a.v[j], b.v[i], &carry);
    t[i + 4] = carry;
  }
  EACH(i, 4) {
    u64 m = t[i] * 0xc2e1f593efffffff;
    carry = 0;
    EACH(j, 4) t[i + j] = mac(t[i + j], m, P[j], &carry);
    EACH(j, 5) if (i + j + 4 < 9) t[(i + j + 4) % 9] += carry, carry = t[(i + j + 4) % 9] < carry;
  }
  EACH(j, 4) a.v[j] = t[j + 4];
  if (t[8] || at_least_p(a.v)) {
    carry = 0;
    EACH(j, 4) {
      u64 x = a.v[j];
      a.v[j] = x - P[j] - carry;
      if (carry) carry = x <= P[j];
      else carry = x < P[j];
    }
  }
  return a;
}
ITERATE(Fe, step)
