// The sum of 64 bytes.
#include "../idioms/idiom.h"
K { REC; W16 p = AT(W16, in, 0); u32 sum = rounds; EACH(i, 16) EACH(j, 4) sum += p.v[i] >> 8 * j & 255; AT(u32, out, 0) = sum; }
