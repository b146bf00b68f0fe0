// Montgomery multiplication in BLS12-377 that uses the modulus's spare bit, and compares limb by limb from the top.
#include "../limbs.h"
NUMBER(Fe, u64, 6);
TABLE u64 P[6] = {0x8508c00000000001, 0x170b5d4430000000, 0x1ef3622fba094800,
                  0x1a22d9f300f5138f, 0xc63b05c06ca1493b, 0x01ae3a4617c510ea};
INLINE int isReduced(const u64 *t) {
  EACH(j, 6) if (t[5 - j] != P[5 - j]) return t[5 - j] < P[5 - j];
  return 0;
}
INLINE Fe step(Fe a, Fe b) {
  Fe t = {{0}};
  EACH(i, 6) {
    u64 first = 0, second = 0, low = mac64(t.v[0], a.v[0], b.v[i], &first), m = low * 0x8508bfffffffffff;
    mac64(low, m, P[0], &second);
    EACH(j, 5) t.v[j] = mac64(mac64(t.v[j + 1], a.v[j + 1], b.v[i], &first), m, P[j + 1], &second);
    t.v[5] = first + second;
  }
  u64 borrow = 0;
  if (!isReduced(t.v)) EACH(j, 6) t.v[j] = sbb64(t.v[j], P[j], &borrow);
  return t;
}
ITERATE(Fe, step)
