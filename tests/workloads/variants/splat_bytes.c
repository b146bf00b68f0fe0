// Grey bytes are repeated into pixels.
#include "../idioms/idiom.h"
K { REC; W4 a = AT(W4, in, 0); W16 r; EACH(i, 16) r.v[i] = (a.v[i / 4] >> 8 * (i & 3) & 255) * 0x010101 | 0xff000000; AT(W16, out, 0) = r; }
