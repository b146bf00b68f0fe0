// Products modulo a word, reduced with a 128-bit reciprocal.
#include "../kernel.h"
NUMBER(State, u64, 4);
INLINE u64 high(u64 a, u64 b) { return (u64)(((u128)a * b) >> 64); }
INLINE u64 mul(u64 a, u64 b, u64 p, u64 r0, u64 r1) {
  u64 lo = a * b, hi = high(a, b), carry = high(lo, r0);
  u64 t = lo * r1 + carry, upper = high(lo, r1) + (t < carry);
  u64 u = t + hi * r0;
  carry = high(hi, r0) + (u < t);
  u64 rest = lo - (hi * r1 + upper + carry) * p;
  return rest >= p ? rest - p : rest;
}
INLINE State step(State s, State c) {
  EACH(j, 4) s.v[j] = mul(s.v[j], s.v[(j + 1) & 3], c.v[0], c.v[1], c.v[2]);
  return s;
}
ITERATE(State, step)
