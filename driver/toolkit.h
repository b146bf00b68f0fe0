// Finds NVIDIA's programs, and makes the shadow toolkit in which the shim stands in for ptxas.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

namespace ptxopt::driver {

// What each shim that led to this process took for ptxas, with ':' between them.
constexpr const char* kCallersVariable = "PTX_OPT_CALLERS";

// Those in PATH, CUDA_HOME, CUDA_PATH and /usr/local/cuda, in that order.
std::vector<std::filesystem::path> findPrograms(std::string_view name);

// Tries PTX_OPT_PTXAS and the shadow toolkit that this program was started from first. Never gives the shim.
std::optional<std::filesystem::path> findPtxas();
// Looks beside ptxas first, for one of the same version.
std::optional<std::filesystem::path> findDisassembler(const std::filesystem::path& ptxas);

// Fills `folder` with links to all of a CUDA toolkit, but to the shim for bin/ptxas. An empty `toolkit` stands for the
// one that has nvcc or else ptxas. The folder must be new, empty or a shadow toolkit.
void makeShadowToolkit(const std::filesystem::path& folder, std::filesystem::path toolkit);

}  // namespace ptxopt::driver
