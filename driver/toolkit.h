// Finds NVIDIA's programs.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

namespace ptxopt::driver {

// What each shim that led to this process took for ptxas, with ':' between them.
constexpr const char* kCallersVariable = "PTX_OPT_CALLERS";
// In a shadow toolkit: the link to the real one.
constexpr std::string_view kRealToolkit = "ptx-opt-real-toolkit";

// Those in PATH, CUDA_HOME, CUDA_PATH and /usr/local/cuda, in that order.
std::vector<std::filesystem::path> findPrograms(std::string_view name);

// Tries PTX_OPT_PTXAS and the shadow toolkit that this program was started from first. Never gives the shim.
std::optional<std::filesystem::path> findPtxas();
// Looks beside ptxas first, for one of the same version.
std::optional<std::filesystem::path> findDisassembler(const std::filesystem::path& ptxas);

// The one beside this program. Throws if it is missing.
std::filesystem::path installedShim();

}  // namespace ptxopt::driver
