// Products modulo 2^64 - 2^32 + 1 in Montgomery form, whose reduction needs only shifts and borrows.
#include "../kernel.h"
NUMBER(State, u64, 4);
INLINE u64 mul(u64 x, u64 y) {
  u128 product = (u128)x * y;
  u64 lo = (u64)product, hi = (u64)(product >> 64), a = lo + (lo << 32), b = a - (a >> 32) - (a < lo);
  return hi - b - (u32)(0 - (hi < b));
}
INLINE State step(State s, State c) {
  EACH(j, 4) s.v[j] = mul(mul(s.v[j], c.v[j]), s.v[(j + 1) & 3]);
  return s;
}
ITERATE(State, step)
