// Distances of signed bytes, as the larger less the smaller.
#include "../idioms/idiom.h"
K { REC; W8 a = AT(W8, in, 0), b = AT(W8, in, 32); u32 acc = rounds;
  EACH(i, 8) EACH(j, 4) { int x = (signed char)(a.v[i] >> 8 * j), y = (signed char)(b.v[i] >> 8 * j); acc += (x > y ? x : y) - (x < y ? x : y); }
  AT(u32, out, 0) = acc; }
