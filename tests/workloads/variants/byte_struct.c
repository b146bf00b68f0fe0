// A small struct of bytes is copied.
#include "../idioms/idiom.h"
typedef struct { u8 v[40]; } S;
K { REC; AT(W4, out, 0) = AT(W4, in, 0); AT(S, out, 16) = AT(S, in, 32); }
