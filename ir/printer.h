// Prints a module. What no pass touched is copied from the source, byte for byte.
#pragma once

#include <string>

#include "ir/module.h"

namespace ptxopt::ir {

std::string print(const Module& module);

// One function, from its first directive to its closing brace.
std::string print(const Module& module, const Function& function);

}  // namespace ptxopt::ir
