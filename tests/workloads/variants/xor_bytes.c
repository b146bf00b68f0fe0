// Byte arrays are combined with xor, as in a stream cipher.
#include "../idioms/idiom.h"
K { REC; W4 key = AT(W4, in, 0); AT(W4, out, 0) = key; u8 t[32];
  EACH(i, 32) t[i] = in[16 + i] ^ in[48 + i]; EACH(i, 32) out[16 + i] = t[i]; }
