// A CUDA toolkit of links, in which the shim stands in for ptxas.
#pragma once

#include <filesystem>

namespace ptxopt::driver {

// The folder must be new, empty or a shadow toolkit. An empty `toolkit` stands for the one that has nvcc or else ptxas.
void makeShadowToolkit(const std::filesystem::path& folder, const std::filesystem::path& toolkit);

}  // namespace ptxopt::driver
