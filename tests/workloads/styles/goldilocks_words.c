// Products modulo 2^64 - 2^32 + 1, reduced from the four words of the product with signed 64-bit sums.
#include "../kernel.h"
NUMBER(State, u64, 4);
INLINE u64 mul(u64 a, u64 b) {
  u128 x = (u128)a * b;
  u32 w0 = x, w1 = x >> 32, w2 = x >> 64, w3 = x >> 96;
  long long low = (long long)w0 - w2 - w3, high = (long long)w1 + w2 + (low >> 32), top = high >> 32;
  return ((u64)high << 32 | (u32)low) + (u64)top * 0xffffffff;
}
INLINE State step(State s, State c) {
  EACH(j, 4) s.v[j] = mul(mul(s.v[j], c.v[j]), s.v[(j + 1) & 3]);
  return s;
}
ITERATE(State, step)
