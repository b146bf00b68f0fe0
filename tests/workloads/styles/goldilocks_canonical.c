// Butterflies modulo 2^64 - 2^32 + 1 that keep every value below the modulus.
#include "../kernel.h"
NUMBER(State, u64, 4);
#define P 0xffffffff00000001ull
INLINE u64 add(u64 a, u64 b) { u64 s = a + b; return s < a || s >= P ? s - P : s; }
INLINE u64 sub(u64 a, u64 b) { return a >= b ? a - b : a + (P - b); }
INLINE u64 mul(u64 a, u64 b) {
  u128 x = (u128)a * b;
  u64 hi = (u64)(x >> 64), middle = (u32)hi;
  return add(sub((u64)x, hi >> 32), (middle << 32) - middle);
}
INLINE State step(State s, State w) {
  EACH(j, 2) {
    u64 t = mul(s.v[j + 2], w.v[j]);
    s.v[j + 2] = sub(s.v[j], t), s.v[j] = add(s.v[j], t);
  }
  return s;
}
ITERATE(State, step)
