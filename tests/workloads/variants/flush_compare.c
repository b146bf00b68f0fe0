// Flushes by compare and copysign around a difference. A NaN is stored as 1, since its bits differ on the host.
#include "../idioms/idiom.h"
INLINE float flush(float x) { return __builtin_fabsf(x) < 0x1p-126f ? __builtin_copysignf(0, x) : x; }
K { REC; F8 x = AT(F8, in, 0), y = AT(F8, in, 32);
  LOOP EACH(i, 8) x.v[i] = flush(flush(x.v[i]) - flush(y.v[i])); AGAIN;
  EACH(i, 8) x.v[i] = x.v[i] == x.v[i] ? x.v[i] : 1; AT(F8, out, 0) = x; }
