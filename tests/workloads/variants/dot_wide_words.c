// A dot product over the bytes of 64-bit words, one side reversed, added up as a tree.
#include "../idioms/idiom.h"
INLINE u32 term(u64 a, u64 b, int i) { return (u32)(a >> 8 * i & 255) * (u32)(b >> (56 - 8 * i) & 255); }
K { REC; D2 a = AT(D2, in, 0), b = AT(D2, in, 16); u32 acc = 0;
  LOOP { EACH(i, 2) EACH(j, 2) acc += (term(a.v[i], b.v[i], 4 * j) + term(a.v[i], b.v[i], 4 * j + 1)) + (term(a.v[i], b.v[i], 4 * j + 2) + term(a.v[i], b.v[i], 4 * j + 3));
    EACH(i, 2) { a.v[i] += acc; b.v[i] -= a.v[i]; } } AGAIN; AT(u32, out, 0) = acc; }
