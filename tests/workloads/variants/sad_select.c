// A sum of absolute differences by compare and select, from arrays of bytes.
#include "../idioms/idiom.h"
K { REC; B32 a = AT(B32, in, 0), b = AT(B32, in, 32); u32 acc = rounds;
  EACH(i, 32) acc += a.v[i] > b.v[i] ? a.v[i] - b.v[i] : b.v[i] - a.v[i]; AT(u32, out, 0) = acc; }
