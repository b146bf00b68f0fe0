// Montgomery multiplication in BLS12-381's scalar field on 32-bit limbs, the lowest of which are 1 and all ones.
#define LIMB 32
#define N 8
#include "montgomery.h"
TABLE u32 P[8] = {0x00000001, 0xffffffff, 0xfffe5bfe, 0x53bda402, 0x09a1d805, 0x3339d808, 0x299d7d48, 0x73eda753};
INLINE Fe step(Fe a, Fe b) { return cios(a, b, P, ~0u); }
ITERATE(Fe, step)
