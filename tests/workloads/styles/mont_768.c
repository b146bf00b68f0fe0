// Montgomery multiplication modulo an odd 753-bit number, on twelve limbs.
#define LIMB 64
#define N 12
#include "montgomery.h"
TABLE u64 P[12] = {0x4164d8399f767c45, 0x5bc8fbbcbde5c099, 0xb0c11fdecb91ce37, 0xd76d4330f1446bea,
                   0xa6eb8c9ebd69fe29, 0x87b0b125ec1d7da0, 0xd7210dff076ce2ef, 0xc6a5387777330bdb,
                   0x3fc1ea36f17fd374, 0x0d464138a6233255, 0x2827688de6a16a3b, 0x0001be5b1cfb10f6};
INLINE Fe step(Fe a, Fe b) { return cios(a, b, P, 0x248942f72a4c973); }
ITERATE(Fe, step)
