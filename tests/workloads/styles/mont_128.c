// Montgomery multiplication modulo 2^128 - 45 * 2^40 + 1.
#define LIMB 64
#define N 2
#include "montgomery.h"
TABLE u64 P[2] = {0xffffd30000000001, 0xffffffffffffffff};
INLINE Fe step(Fe a, Fe b) { return cios(a, b, P, 0xffffd2ffffffffff); }
ITERATE(Fe, step)
