// BN254 by product scanning, with carries from 128-bit compares.
#define LIMB 64
#define N 4
#include "montgomery.h"
TABLE u64 P[4] = {0x3c208c16d87cfd47, 0x97816a916871ca8d, 0xb85045b68181585d, 0x30644e72e131a029};
INLINE Fe step(Fe a, Fe b) { return fips(a, b, P, 0x87d20782e4866389); }
ITERATE(Fe, step)
