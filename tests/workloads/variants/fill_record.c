// A record is filled with a byte that is known at run time.
#include "../idioms/idiom.h"
K { REC; __builtin_memset((GLOBAL u8 *)out + 16, rounds, 200); }
