// For the programs only: the library leaves its host's allocator alone.
#pragma once

#include <filesystem>
#include <string>

namespace ptxopt::driver {

// Reads a module's text, and has the heap ready for the work on it.
std::string readInput(const std::filesystem::path& path);

}  // namespace ptxopt::driver
