// Flushes written with if and return.
#include "../idioms/idiom.h"
INLINE float flush(float x) { if (x != 0 && __builtin_fabsf(x) < 0x1p-126f) { if (x < 0) return -0.f; return 0.f; } return x; }
K { REC; F8 x = AT(F8, in, 0), y = AT(F8, in, 32);
  LOOP EACH(i, 8) x.v[i] = flush(flush(x.v[i]) + flush(y.v[i])); AGAIN;
  EACH(i, 8) x.v[i] = x.v[i] == x.v[i] ? x.v[i] : 1; AT(F8, out, 0) = x; }
