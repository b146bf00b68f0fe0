// Right rotates by a count from the data, as in RC5.
#include "../idioms/idiom.h"
INLINE u64 ror(u64 x, u64 n) { n &= 63; return x >> n | x << ((64 - n) & 63); }
K { REC; D4 s = AT(D4, in, 0); LOOP EACH(j, 2) EACH(i, 4) s.v[i] = ror(s.v[i], s.v[(i + 1) & 3] >> 58); AGAIN; AT(D4, out, 0) = s; }
