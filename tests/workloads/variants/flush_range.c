// Flushes by two compares.
#include "../idioms/idiom.h"
INLINE float flush(float x) { return x > -0x1p-126f && x < 0x1p-126f ? real(bits(x) & 0x80000000) : x; }
K { REC; F8 x = AT(F8, in, 0), y = AT(F8, in, 32);
  LOOP EACH(i, 8) x.v[i] = flush(flush(x.v[i]) + flush(y.v[i])); AGAIN;
  EACH(i, 8) x.v[i] = x.v[i] == x.v[i] ? x.v[i] : 1; AT(F8, out, 0) = x; }
