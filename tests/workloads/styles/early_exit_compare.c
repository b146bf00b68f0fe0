// Addition and subtraction in BN254 behind comparisons that return at the first limb that differs.
#include "../limbs.h"
NUMBER(Fe, u64, 4);
TABLE u64 P[4] = {0x3c208c16d87cfd47, 0x97816a916871ca8d, 0xb85045b68181585d, 0x30644e72e131a029};
INLINE int compare(const u64 *a, const u64 *b) {
  EACH(j, 4) {
    if (a[3 - j] < b[3 - j]) return -1;
    if (a[3 - j] > b[3 - j]) return 1;
  }
  return 0;
}
INLINE Fe step(Fe a, Fe b) {
  u64 carry = 0;
  Fe c;
  EACH(j, 4) c.v[j] = adc64(a.v[j], b.v[j], &carry);
  carry = 0;
  if (compare(c.v, P) >= 0) EACH(j, 4) c.v[j] = sbb64(c.v[j], P[j], &carry);
  EACH(j, 4) a.v[j] ^= c.v[3 - j];
  carry = 0;
  if (compare(a.v, c.v) > 0) EACH(j, 4) c.v[j] = adc64(c.v[j], P[j], &carry);
  carry = 0;
  EACH(j, 4) a.v[j] = sbb64(c.v[j], a.v[j], &carry);
  return a;
}
ITERATE(Fe, step)
