// A linear layer modulo 2^64 - 2^32 + 1: small multiples summed in 128 bits, reduced once.
#include "../kernel.h"
NUMBER(State, u64, 6);
TABLE u64 ROW[6] = {17, 15, 41, 16, 2, 28};
INLINE u64 reduce(u128 x) {
  u64 t, r, hi = (u64)(x >> 64);
  t = (u64)x - (hi >> 32) - ((u64)x < hi >> 32 ? 0xffffffff : 0);
  r = t + (hi & 0xffffffff) * 0xffffffff;
  return r + (u64)0xffffffff * (r < t);
}
INLINE State step(State s, State c) {
  EACH(i, 6) {
    u128 sum = c.v[i];
    EACH(j, 6) sum += (u128)s.v[(i + j) % 6] * ROW[j];
    c.v[i] = reduce(sum);
  }
  return c;
}
ITERATE(State, step)
