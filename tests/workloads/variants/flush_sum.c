// A running sum whose terms and partial sums are flushed by integer tests. A NaN is stored as 1.
#include "../idioms/idiom.h"
INLINE float flush(float x) { u32 u = bits(x); if ((u & 0x7fffffff) < 0x00800000) u &= 0x80000000; return real(u); }
K { REC; W16 a = AT(W16, in, 0); float sum = 0;
  LOOP EACH(i, 16) sum = flush(sum + flush(real(a.v[i] + rounds))); AGAIN; AT(float, out, 0) = sum == sum ? sum : 1; }
