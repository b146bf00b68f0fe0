// A 256-bit square by columns, each cross product added twice to a three-limb accumulator.
#include "../kernel.h"
NUMBER(Big, u64, 4);
INLINE Big step(Big a, Big b) {
  u64 c0 = 0, c1 = 0, c2 = 0, t[8];
  EACH(k, 7) {
    EACH(i, 4) if (k - i >= i && k - i < 4) {
      u128 p = (u128)a.v[i] * a.v[(k - i) & 3];
      u64 tl = (u64)p, th = (u64)(p >> 64);
      if (i == k - i) {
        c0 += tl, th += c0 < tl, c1 += th, c2 += c1 < th;
      } else {
        u64 th2 = th + th, tl2 = tl + tl;
        c2 += th2 < th, th2 += tl2 < tl, c0 += tl2, th2 += c0 < tl2;
        c2 += (c0 < tl2) & (th2 == 0), c1 += th2, c2 += c1 < th2;
      }
    }
    t[k] = c0, c0 = c1, c1 = c2, c2 = 0;
  }
  t[7] = c0;
  EACH(j, 4) a.v[j] = t[j] ^ t[j + 4] ^ b.v[j];
  return a;
}
ITERATE(Big, step)
