// A signed linear combination of two numbers on 62-bit limbs, as in modular inversion by division steps.
#include "../kernel.h"
NUMBER(Big, long long, 6);
INLINE Big step(Big f, Big g) {
  long long u = f.v[5] >> 2, v = g.v[5] >> 2;
  u128 sum = (u128)((__int128)u * f.v[0]) + (u128)((__int128)v * g.v[0]);
  EACH(j, 4) {
    sum = (u128)((__int128)sum >> 62) + (u128)((__int128)u * f.v[j + 1]) + (u128)((__int128)v * g.v[j + 1]);
    f.v[j] = (u64)sum & (~0ull >> 2);
  }
  f.v[5] ^= f.v[0];
  f.v[4] = (long long)((__int128)sum >> 62);
  return f;
}
ITERATE(Big, step)
