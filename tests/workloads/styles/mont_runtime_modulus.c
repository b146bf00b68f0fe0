// Montgomery multiplication with a 256-bit modulus and inverse that are read at run time.
#define LIMB 64
#define N 4
#include "montgomery.h"
typedef struct { Fe value, modulus, inverse; } Context;
INLINE Context step(Context x, Context y) {
  x.value = cios(x.value, y.value, y.modulus.v, y.inverse.v[0]);
  return x;
}
ITERATE(Context, step)
