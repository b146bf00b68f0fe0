// Montgomery multiplication modulo 2^251 + 17 * 2^192 + 1, whose limbs are 1, 0, 0 and nearly a power of two.
#define LIMB 64
#define N 4
#include "montgomery.h"
TABLE u64 P[4] = {1, 0, 0, 0x0800000000000011};
INLINE Fe step(Fe a, Fe b) { return cios(a, b, P, ~0ull); }
ITERATE(Fe, step)
