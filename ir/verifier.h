// Checks the rules that passes have to keep.
#pragma once

#include <string>

#include "ir/module.h"

namespace ptxopt::ir {

// Describes the first fault in what passes made of the function; empty if there is none. The input is not judged:
// that is for ptxas.
std::string findFault(const Module& module, const Function& function);

}  // namespace ptxopt::ir
