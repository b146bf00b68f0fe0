// One block of Poly1305 on two 64-bit limbs and a small one, with the carries of a constant-time library.
#include "../kernel.h"
NUMBER(Acc, u64, 4);
#define BELOW(a, b) ((a ^ ((a ^ b) | ((a - b) ^ b))) >> 63)
INLINE Acc step(Acc h, Acc key) {
  u64 r0 = key.v[0] & 0x0ffffffc0fffffff, r1 = key.v[1] & 0x0ffffffc0ffffffc, s1 = r1 + (r1 >> 2);
  u128 d0 = (u128)h.v[0] + key.v[2], d1 = (u128)h.v[1] + (u64)(d0 >> 64) + key.v[3];
  u64 h0 = (u64)d0, h1 = (u64)d1, h2 = h.v[2] + (u64)(d1 >> 64) + 1;
  d0 = (u128)h0 * r0 + (u128)h1 * s1, d1 = (u128)h0 * r1 + (u128)h1 * r0 + h2 * s1;
  h0 = (u64)d0, h1 = (u64)(d1 += d0 >> 64), h2 = h2 * r0 + (u64)(d1 >> 64);
  u64 c = (h2 >> 2) + (h2 & ~3ull);
  h0 += c, c = BELOW(h0, c), h1 += c;
  h.v[0] = h0, h.v[1] = h1, h.v[2] = (h2 & 3) + BELOW(h1, c);
  return h;
}
ITERATE(Acc, step)
