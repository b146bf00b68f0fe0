// 3 * a - 8 * b modulo BN254's prime, by doublings, additions and a negation that leaves zero alone.
#include "../limbs.h"
NUMBER(Fe, u64, 4);
TABLE u64 P[4] = {0x3c208c16d87cfd47, 0x97816a916871ca8d, 0xb85045b68181585d, 0x30644e72e131a029};
INLINE Fe add(Fe a, Fe b) {
  u64 carry = 0, borrow = 0;
  EACH(j, 4) a.v[j] = adc64_compare(a.v[j], b.v[j], &carry);
  EACH(j, 4) b.v[j] = sbb64_compare(a.v[j], P[j], &borrow);
  u64 keep = 0 - (borrow & ~carry);
  EACH(j, 4) a.v[j] = (a.v[j] & keep) | (b.v[j] & ~keep);
  return a;
}
INLINE Fe negate(Fe a) {
  u64 borrow = 0, mask = (u64)((a.v[0] | a.v[1] | a.v[2] | a.v[3]) == 0) - 1;
  EACH(j, 4) a.v[j] = sbb64(P[j], a.v[j], &borrow) & mask;
  return a;
}
INLINE Fe step(Fe a, Fe b) {
  Fe twice = add(a, a), sum = add(twice, b);
  sum = add(sum, sum);
  return add(add(twice, a), negate(sum));
}
ITERATE(Fe, step)
