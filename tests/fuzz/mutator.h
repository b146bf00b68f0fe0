// Turns code that a pass rewrites into code that it nearly may.
#pragma once

#include <string>

#include "driver/equivalence/random.h"

namespace ptxopt::tests {

// One small change to one instruction, or beside it. The result need not be valid PTX. Throws grammar::ReadError.
std::string mutate(const std::string& ptx, equivalence::Random& random);

}  // namespace ptxopt::tests
