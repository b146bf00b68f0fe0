// Three words of packed RGB become four of BGRA.
#include "../idioms/idiom.h"
INLINE u32 byte(const W16 *s, int i) { return s->v[i / 4] >> 8 * (i & 3) & 255; }
K { REC; W16 s = AT(W16, in, 0), d;
  EACH(i, 16) d.v[i] = byte(&s, 3 * i + 2) + (byte(&s, 3 * i + 1) << 8) + (byte(&s, 3 * i) << 16) + (rounds << 24);
  AT(W16, out, 0) = d; }
