// Polynomial hashes modulo 2^61 - 1.
#include "../kernel.h"
NUMBER(State, u64, 4);
#define P ((1ull << 61) - 1)
INLINE State step(State s, State c) {
  EACH(j, 4) {
    u128 t = (u128)s.v[j] * c.v[0] + c.v[j];
    u64 r = ((u64)t & P) + (u64)(t >> 61);
    s.v[j] = r >= P ? r - P : r;
  }
  return s;
}
ITERATE(State, step)
