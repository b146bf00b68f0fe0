// The least and the largest of converted integers, by compare and select.
#include "../idioms/idiom.h"
K { REC; W16 a = AT(W16, in, 0); float least = 1e9f, most = -1e9f;
  LOOP EACH(i, 16) { float x = (int)(a.v[i] + rounds); least = x < least ? x : least; most = most > x ? most : x; } AGAIN;
  AT(float, out, 0) = least; AT(float, out, 4) = most; }
