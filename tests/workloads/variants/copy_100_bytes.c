// A struct of 25 words is copied to another offset.
#include "../idioms/idiom.h"
typedef struct { u32 v[25]; } Row;
K { REC; AT(Row, out, 32) = AT(Row, in, 64); AT(u32, out, 32) += rounds; }
