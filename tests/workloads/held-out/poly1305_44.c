// One block of Poly1305 on limbs of 44, 44 and 42 bits.
#include "../kernel.h"
NUMBER(State, u64, 6);  // x holds the accumulator; y holds the key's three limbs and then the block's two words.
#define M44 0xfffffffffffull
#define M42 0x3ffffffffffull

INLINE State block(State x, State y) {
  u64 r0 = y.v[0] & 0xffc0fffffff, r1 = y.v[1] & 0xfffffc0ffff, r2 = y.v[2] & 0x00ffffffc0f;
  u64 h0 = x.v[0] + (y.v[3] & M44);
  u64 h1 = x.v[1] + ((y.v[3] >> 44 | y.v[4] << 20) & M44);
  u64 h2 = x.v[2] + (y.v[4] >> 24 | 1ull << 40);
  u128 d0 = (u128)h0 * r0 + (u128)h1 * (20 * r2) + (u128)h2 * (20 * r1);
  u128 d1 = (u128)h0 * r1 + (u128)h1 * r0 + (u128)h2 * (20 * r2) + (u64)(d0 >> 44);
  u128 d2 = (u128)h0 * r2 + (u128)h1 * r1 + (u128)h2 * r0 + (u64)(d1 >> 44);
  h0 = ((u64)d0 & M44) + 5 * (u64)(d2 >> 42);
  x.v[0] = h0 & M44;
  x.v[1] = ((u64)d1 & M44) + (h0 >> 44);
  x.v[2] = (u64)d2 & M42;
  return x;
}
ITERATE(State, block)
