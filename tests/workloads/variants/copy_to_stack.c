// A table is copied to the stack, where it is read and written by index.
#include "../idioms/idiom.h"
typedef struct { u64 v[16]; } Table;
K { REC; Table t = AT(Table, in, 0); u32 x = AT(u32, in, 128);
  LOOP { x = x * 1664525 + 1013904223; t.v[x >> 28] += x; } AGAIN; AT(u64, out, 0) = t.v[x & 15]; }
