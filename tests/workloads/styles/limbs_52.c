// Multiplication modulo 2^256 - 2^32 - 977 on five 52-bit limbs.
#include "../kernel.h"
NUMBER(Fe, u64, 6);
INLINE Fe step(Fe a, Fe b) {
  const u64 mask = (1ull << 52) - 1, fold = 0x1000003d10;
  u128 low = 0, high = 0;
  Fe r = a;
  EACH(k, 5) {
    EACH(i, 5) {
      if (i <= k) low += (u128)a.v[i] * b.v[(k - i + 5) % 5];
      else high += (u128)a.v[i] * b.v[(k + 5 - i) % 5];
    }
    low += (u128)(k < 4 ? (u64)high & mask : (u64)high) * fold, high >>= 52;
    r.v[k] = (u64)low & mask, low >>= 52;
  }
  low = (u128)(u64)low * fold + r.v[0];
  r.v[0] = (u64)low & mask, r.v[1] += (u64)(low >> 52);
  return r;
}
ITERATE(Fe, step)
