// Products in a 64-bit field whose modulus is known at run time only.
#include "../kernel.h"
NUMBER(State, u64, 4);
INLINE u64 mul(u64 a, u64 b, u64 p, u64 inverse) {
  u128 t = (u128)a * b;
  u64 r = (u64)((t + (u128)((u64)t * inverse) * p) >> 64);
  return r >= p ? r - p : r;
}
INLINE State step(State s, State c) {
  EACH(j, 4) s.v[j] = mul(s.v[j], s.v[(j + 1) & 3], c.v[0], c.v[1]);
  return s;
}
ITERATE(State, step)
