// Butterflies of a number-theoretic transform modulo a 60-bit prime, with precomputed quotients.
#include "../kernel.h"
NUMBER(State, u64, 8);
#define Q 0xffffffffffc0001ull
INLINE State step(State s, State w) {
  EACH(j, 4) {
    u64 x = s.v[j] >= 2 * Q ? s.v[j] - 2 * Q : s.v[j], y = s.v[j + 4];
    u64 t = w.v[j] * y - (u64)(((u128)w.v[j + 4] * y) >> 64) * Q;
    s.v[j] = x + t, s.v[j + 4] = x - t + 2 * Q;
  }
  return s;
}
ITERATE(State, step)
