// A 128-bit linear congruential generator, a multiply-with-carry one and a 256-bit counter.
#include "../kernel.h"
NUMBER(State, u64, 8);
INLINE State step(State s, State c) {
  u128 x = ((u128)s.v[1] << 64 | s.v[0]) * ((u128)0x2360ed051fc65da4 << 64 | 0x4385df649fccf645) + ((u128)c.v[1] << 64 | c.v[0]);
  s.v[0] = (u64)x, s.v[1] = (u64)(x >> 64);
  x = (u128)s.v[2] * 0xffebb71d94fcdaf9 + s.v[3];
  s.v[2] = (u64)x, s.v[3] = (u64)(x >> 64);
  if (++s.v[4] == 0 && ++s.v[5] == 0 && ++s.v[6] == 0) ++s.v[7];
  return s;
}
ITERATE(State, step)
