// A fill whose length is known at run time.
#include "../idioms/idiom.h"
K { REC; __builtin_memset(out, rounds, AT(u32, in, 0) & 255); }
