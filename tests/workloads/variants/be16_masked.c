// Big-endian 16-bit numbers behind pointers that a mask aligns.
#include "../idioms/idiom.h"
K { REC; in = (GLOBAL const u8 *)((u64)in & ~15ull); out = (GLOBAL u8 *)((u64)out & ~15ull);
  EACH(i, 2) { u32 h[8]; EACH(j, 8) h[j] = in[16 * i + 2 * j] << 8 | in[16 * i + 2 * j + 1];
    EACH(j, 8) { u32 v = h[j] * rounds; out[16 * i + 2 * j] = v >> 8; out[16 * i + 2 * j + 1] = v; } } }
