// The scalar field of BLS12-381 by product scanning on 32-bit limbs. Its lowest words are 1 and all ones.
#define LIMB 32
#define N 8
#include "montgomery.h"
TABLE u32 P[8] = {1, 0xffffffff, 0xfffe5bfe, 0x53bda402, 0x09a1d805, 0x3339d808, 0x299d7d48, 0x73eda753};
INLINE Fe step(Fe a, Fe b) { return fips(a, b, P, 0xffffffff); }
ITERATE(Fe, step)
