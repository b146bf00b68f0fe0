// Hashes and counter-based generators that xor the two halves of 128-bit products.
#include "../kernel.h"
NUMBER(State, u64, 8);
INLINE u64 mix(u64 a, u64 b) { u128 t = (u128)a * b; return (u64)t ^ (u64)(t >> 64); }
INLINE State step(State s, State key) {
  EACH(round, 2) {
    u128 p = (u128)s.v[0] * 0xd2e7470ee14c6c93, q = (u128)s.v[2] * 0xca5a826395121157;
    s.v[0] = (u64)(q >> 64) ^ s.v[1] ^ key.v[0], s.v[1] = (u64)q;
    s.v[2] = (u64)(p >> 64) ^ s.v[3] ^ key.v[1], s.v[3] = (u64)p;
  }
  EACH(j, 4) s.v[j + 4] = mix(s.v[j + 4] ^ key.v[j + 4], s.v[j] ^ 0xa0761d6478bd642f);
  return s;
}
ITERATE(State, step)
