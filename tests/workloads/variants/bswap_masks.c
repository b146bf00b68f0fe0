// Byte swaps in two steps of masks.
#include "../idioms/idiom.h"
INLINE u32 swap32(u32 x) { x = (x & 0x00ff00ff) << 8 | (x >> 8 & 0x00ff00ff); return x << 16 | x >> 16; }
INLINE u32 swap16s(u32 x) { return (x & 0x00ff00ff) << 8 | (x & 0xff00ff00) >> 8; }
K { REC; W8 s = AT(W8, in, 0);
  LOOP EACH(i, 8) s.v[i] = (i & 1 ? swap32(s.v[i]) : swap16s(s.v[i])) * 0x9e3779b1; AGAIN; AT(W8, out, 0) = s; }
