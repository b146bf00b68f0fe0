// Integers clamped to 16 bits and stored one by one.
#include "../idioms/idiom.h"
K { REC; W16 x = AT(W16, in, 0); H16 q;
  EACH(i, 16) { int t = x.v[i] - rounds; q.v[i] = t > 32767 ? 32767 : t < -32768 ? -32768 : t; } AT(H16, out, 0) = q; }
