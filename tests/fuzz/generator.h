// Random kernels, made of the idioms that the passes look for.
#pragma once

#include "tests/fuzz/program_builder.h"

namespace ptxopt::tests {

// Each adds one computation, and stores its results.
void addCarryIdiom(ProgramBuilder& builder);
void addMemoryIdiom(ProgramBuilder& builder);
void addBitIdiom(ProgramBuilder& builder);
void addFloatIdiom(ProgramBuilder& builder);

// Valid PTX whose behaviour is defined if `out` and `in` are 16-byte aligned and apart.
std::string generateProgram(uint64_t seed);

}  // namespace ptxopt::tests
