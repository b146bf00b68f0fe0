// Even and odd bytes of 64-bit words are separated.
#include "../idioms/idiom.h"
K { REC; D4 s = AT(D4, in, 0);
  LOOP EACH(i, 4) { u64 t = 0; EACH(j, 8) t |= (s.v[i] >> 8 * j & 255) << 8 * (j / 2 + 4 * (j & 1)); s.v[i] = t + s.v[(i + 1) & 3]; } AGAIN;
  AT(D4, out, 0) = s; }
