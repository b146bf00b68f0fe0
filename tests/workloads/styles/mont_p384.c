// Montgomery multiplication in NIST P-384, half of whose limbs are all ones.
#define LIMB 64
#define N 6
#include "montgomery.h"
TABLE u64 P[6] = {0xffffffff, 0xffffffff00000000, 0xfffffffffffffffe, ~0ull, ~0ull, ~0ull};
INLINE Fe step(Fe a, Fe b) { return cios(a, b, P, 0x100000001); }
ITERATE(Fe, step)
