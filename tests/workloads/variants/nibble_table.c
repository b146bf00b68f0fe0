// Lookups in a table of eight bytes and one of four 16-bit numbers.
#include "../idioms/idiom.h"
K { REC; u8 t[8]; u16 h[4]; u64 a = AT(u64, in, 0), b = AT(u64, in, 8); u32 x = AT(u32, in, 16);
  EACH(i, 8) t[i] = a >> 8 * i; EACH(i, 4) h[i] = b >> 16 * i;
  LOOP x = x * 33 + t[x >> 29] + h[x >> 9 & 3]; AGAIN; AT(u32, out, 0) = x; }
