// Multiplication modulo 2^256 - 2^32 - 977 on ten 26-bit limbs, with two running sums.
#include "../kernel.h"
NUMBER(Fe, u32, 12);
INLINE Fe step(Fe a, Fe b) {
  u64 low = 0, high = 0;
  Fe r = a;
  EACH(k, 10) {
    EACH(i, 10) {
      if (i <= k) low += (u64)a.v[i] * b.v[(k - i + 10) % 10];
      else high += (u64)a.v[i] * b.v[(k + 10 - i) % 10];
    }
    u32 u = high & 0x3ffffff;
    high >>= 26, low += (u64)u * 0x3d10;
    r.v[k] = low & 0x3ffffff, low >>= 26, low += (u64)u * 0x400;
  }
  r.v[0] += (u32)low * 0x3d1, r.v[1] += (u32)(low >> 26);
  return r;
}
ITERATE(Fe, step)
