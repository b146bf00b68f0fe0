// Three channels of each pixel with constant weights.
#include "../idioms/idiom.h"
K { REC; W16 p = AT(W16, in, 0);
  EACH(i, 16) p.v[i] = 77 * (p.v[i] & 255) + 150 * (p.v[i] >> 8 & 255) + 29 * (p.v[i] >> 16 & 255) + rounds;
  AT(W16, out, 0) = p; }
