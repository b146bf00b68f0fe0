// A sum of squared differences of bytes.
#include "../idioms/idiom.h"
K { REC; W8 a = AT(W8, in, 0), b = AT(W8, in, 32); u32 acc = 0;
  LOOP { EACH(i, 8) EACH(j, 4) { int d = (int)(a.v[i] >> 8 * j & 255) - (int)(b.v[i] >> 8 * j & 255); acc += d * d; } EACH(i, 8) { a.v[i] += acc; b.v[i] ^= acc; } } AGAIN; AT(u32, out, 0) = acc; }
