// Butterflies modulo a 23-bit prime with signed Montgomery reduction.
#include "../kernel.h"
NUMBER(State, int, 8);
INLINE int reduce(long long a) { return (int)((a - (long long)(int)((u32)a * 58728449u) * 8380417) >> 32); }
INLINE State step(State s, State w) {
  EACH(j, 4) {
    u32 t = reduce((long long)w.v[j] * s.v[j + 4]);
    s.v[j + 4] = s.v[j] - t, s.v[j] = s.v[j] + t;
  }
  return s;
}
ITERATE(State, step)
