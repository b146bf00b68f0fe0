// Big-endian 64-bit words, as in SHA-512, put together by Horner steps.
#include "../idioms/idiom.h"
INLINE u64 be64(GLOBAL const u8 *p) { u64 x = 0; EACH(i, 8) x = x * 256 + p[i]; return x; }
K { REC; D2 key = AT(D2, in, 64); u64 w[4]; EACH(i, 4) w[i] = be64(in + 8 * i);
  LOOP EACH(i, 4) w[i] = (w[i] ^ key.v[i & 1]) + w[(i + 1) & 3]; AGAIN;
  AT(D2, out, 64) = key; EACH(i, 32) out[i] = w[i / 8] >> (56 - 8 * (i & 7)); }
