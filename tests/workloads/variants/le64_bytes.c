// Little-endian 64-bit words read and written a byte at a time, after one aligned vector.
#include "../idioms/idiom.h"
INLINE u64 le64(GLOBAL const u8 *p) { u64 x = 0; EACH(i, 8) x |= (u64)p[i] << 8 * i; return x; }
K { REC; D2 key = AT(D2, in, 0); u64 w[4]; EACH(i, 4) w[i] = le64(in + 32 + 8 * i);
  LOOP EACH(i, 4) w[i] = (w[i] ^ key.v[i & 1]) + w[(i + 1) & 3]; AGAIN;
  AT(D2, out, 0) = key; EACH(i, 32) out[32 + i] = w[i / 8] >> 8 * (i & 7); }
