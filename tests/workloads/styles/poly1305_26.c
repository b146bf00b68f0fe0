// One block of Poly1305 on five 26-bit limbs.
#include "../kernel.h"
NUMBER(Acc, u32, 12);
INLINE Acc step(Acc h, Acc key) {
  u64 d[5] = {0};
  u32 carry = 0;
  EACH(j, 5) h.v[j] += key.v[5 + j] & 0x3ffffff;
  EACH(i, 5) EACH(j, 5) d[(i + j) % 5] += (u64)h.v[i] * ((key.v[j] & 0x3ffffff) * (i + j < 5 ? 1 : 5));
  EACH(j, 5) d[j] += carry, carry = (u32)(d[j] >> 26), h.v[j] = (u32)d[j] & 0x3ffffff;
  h.v[0] += carry * 5;
  h.v[1] += h.v[0] >> 26, h.v[0] &= 0x3ffffff;
  return h;
}
ITERATE(Acc, step)
