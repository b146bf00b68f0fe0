// Integers clamped to 0..255 and packed by shifts.
#include "../idioms/idiom.h"
INLINE u32 clamp(int x) { if (x > 255) x = 255; if (x < 0) x = 0; return x; }
K { REC; W16 x = AT(W16, in, 0); W4 q;
  EACH(i, 4) { q.v[i] = 0; EACH(j, 4) q.v[i] |= clamp((int)(x.v[4 * i + j] - rounds)) << 8 * j; } AT(W4, out, 0) = q; }
