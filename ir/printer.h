// Prints a module. What no pass touched is copied from the source, byte for byte.
#pragma once

#include <span>
#include <string>

#include "ir/module.h"

namespace ptxopt::ir {

std::string print(const Module& module);

// With each changed function printed beforehand. `functions` has an entry for each of the module's.
std::string print(const Module& module, std::span<const std::string> functions);

// One function, from its first directive to its closing brace.
std::string print(const Module& module, const Function& function);

}  // namespace ptxopt::ir
