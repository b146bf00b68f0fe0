// Stands in for ptxas: optimizes its inputs, then runs the real one.
#pragma once

#include <string>
#include <vector>

namespace ptxopt::driver {

// Takes ptxas's arguments, and returns its status. Throws if ptxas cannot be run, and under --strict.
int runShim(std::vector<std::string> arguments);

}  // namespace ptxopt::driver
