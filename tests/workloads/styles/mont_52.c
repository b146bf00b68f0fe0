// Montgomery multiplication in BN254 on five 52-bit limbs.
#include "../kernel.h"
NUMBER(Fe, u64, 6);
TABLE u64 P[5] = {0x08c16d87cfd47, 0x916871ca8d3c2, 0x181585d97816a, 0xa029b85045b68, 0x30644e72e131};
INLINE Fe step(Fe a, Fe b) {
  const u64 mask = (1ull << 52) - 1;
  u64 m[5];
  u128 sum = 0;
  Fe r = a;
  EACH(k, 9) {
    EACH(i, 5) if (k - i >= 0 && k - i < 5) {
      sum += (u128)a.v[i] * b.v[(k - i + 5) % 5];
      if (i < k) sum += (u128)m[i] * P[(k - i + 5) % 5];
    }
    if (k < 5) m[k % 5] = (u64)sum * 0x20782e4866389 & mask, sum += (u128)m[k % 5] * P[0];
    else r.v[k % 5] = (u64)sum & mask;
    sum >>= 52;
  }
  r.v[4] = (u64)sum;
  return r;
}
ITERATE(Fe, step)
