// Montgomery multiplication modulo 2^256 - 2^32 - 977, whose upper limbs are all ones.
#define LIMB 64
#define N 4
#include "montgomery.h"
TABLE u64 P[4] = {0xfffffffefffffc2f, ~0ull, ~0ull, ~0ull};
INLINE Fe step(Fe a, Fe b) { return cios(a, b, P, 0xd838091dd2253531); }
ITERATE(Fe, step)
