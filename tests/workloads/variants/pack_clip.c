// Bytes are clipped as in video codecs.
#include "../idioms/idiom.h"
INLINE u8 clip(int a) { return a & ~255 ? ~a >> 31 : a; }
K { REC; W16 x = AT(W16, in, 0); B16 q; EACH(i, 16) q.v[i] = clip((int)(x.v[i] * rounds) >> 22); AT(B16, out, 0) = q; }
