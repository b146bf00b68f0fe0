// The row shifts of AES on a state of bytes.
#include "../idioms/idiom.h"
K { REC; W4 s = AT(W4, in, 0), key = AT(W4, in, 16);
  LOOP { W4 t; EACH(c, 4) { t.v[c] = 0; EACH(r, 4) t.v[c] ^= s.v[(c + r) & 3] & 255u << 8 * r; }
    EACH(c, 4) s.v[c] = (t.v[c] >> 8 | t.v[c] << 24) + key.v[c]; } AGAIN; AT(W4, out, 0) = s; }
