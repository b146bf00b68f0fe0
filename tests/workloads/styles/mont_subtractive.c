// Montgomery multiplication in BN254 that subtracts the high half of q * p, with q from the whole low half at once.
#define LIMB 64
#define N 4
#include "montgomery.h"
TABLE u64 P[4] = {0x3c208c16d87cfd47, 0x97816a916871ca8d, 0xb85045b68181585d, 0x30644e72e131a029};
TABLE u64 INVERSE[4] = {0x782df87d1b799c77, 0x6121829ae1359536, 0x2750342fe7cc257f, 0x0a85dd486e777394};
INLINE Fe step(Fe a, Fe b) {
  u64 t[8], u[8], carry;
  Fe q = {{0}}, p;
  product(t, a, b);
  EACH(i, 4) {
    carry = 0, p.v[i] = P[i];
    EACH(j, 4) if (i + j < 4) q.v[(i + j) & 3] = mac(q.v[(i + j) & 3], t[j], INVERSE[i], &carry);
  }
  product(u, q, p);
  u64 borrow = 0;
  EACH(j, 4) a.v[j] = sbb(t[j + 4], u[j + 4], &borrow);
  carry = 0;
  EACH(j, 4) a.v[j] = adc64(a.v[j], borrow ? P[j] : 0, &carry);
  return a;
}
ITERATE(Fe, step)
