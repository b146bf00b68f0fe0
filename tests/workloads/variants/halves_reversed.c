// Sixteen-bit elements read from the last to the first, and stored in pairs.
#include "../idioms/idiom.h"
K { REC; W4 key = AT(W4, in, 0); u32 w[8];
  EACH(i, 8) w[7 - i] = AT(u16, in, 46 - 4 * i) | (u32)AT(u16, in, 44 - 4 * i) << 16;
  AT(W4, out, 0) = key; EACH(i, 8) { u32 v = w[i] * rounds; AT(u16, out, 18 + 4 * i) = v >> 16; AT(u16, out, 16 + 4 * i) = v; } }
