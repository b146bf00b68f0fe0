#include "driver/toolkit.h"

#include <sys/auxv.h>

#include <algorithm>
#include <vector>

#include "driver/process.h"

namespace ptxopt::driver {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kShimName = "ptx-opt-ptxas";
constexpr std::string_view kThisProgram = "/proc/self/exe";

// A program in a shadow toolkit stands for the one in the real toolkit.
fs::path unshadowed(const fs::path& program) {
  const fs::path real = program.parent_path() / ".." / kRealToolkit / "bin" / program.filename();
  return isProgram(real) ? real : program;
}

bool isShim(const fs::path& program) {
  std::vector<fs::path> shims = pathsIn(kCallersVariable);
  shims.emplace_back(kThisProgram);
  std::error_code missing;
  return fs::canonical(program, missing).filename() == kShimName ||
         std::ranges::any_of(shims, [&](const fs::path& shim) { return fs::equivalent(program, shim, missing); });
}

// Unlike argv[0], this is always a path, and unlike kThisProgram, it is the link that was used.
fs::path startedAs() { return reinterpret_cast<const char*>(getauxval(AT_EXECFN)); }  // NOLINT(*-no-int-to-ptr)

}  // namespace

std::vector<fs::path> findPrograms(std::string_view name) {
  std::vector<fs::path> folders = pathsIn("PATH");
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    for (const fs::path& toolkit : pathsIn(variable)) folders.push_back(toolkit / "bin");
  }
  folders.emplace_back("/usr/local/cuda/bin");
  std::vector<fs::path> programs;
  for (const fs::path& folder : folders) {
    if (isProgram(folder / name)) programs.push_back(unshadowed(fs::absolute(folder / name)));
  }
  return programs;
}

std::optional<fs::path> findPtxas() {
  std::vector<fs::path> candidates = findPrograms("ptxas");
  const fs::path sibling = startedAs().parent_path() / "ptxas";
  if (const fs::path real = unshadowed(sibling); real != sibling) candidates.insert(candidates.begin(), real);
  if (const std::string chosen = environmentVariable("PTX_OPT_PTXAS"); !chosen.empty()) {
    candidates.insert(candidates.begin(), unshadowed(chosen));
  }
  const auto found = std::ranges::find_if_not(candidates, isShim);
  return found == candidates.end() ? std::nullopt : std::optional(*found);
}

std::optional<fs::path> findDisassembler(const fs::path& ptxas) {
  if (fs::path beside = ptxas.parent_path() / "nvdisasm"; ptxas.has_parent_path() && isProgram(beside)) return beside;
  const std::vector<fs::path> others = findPrograms("nvdisasm");
  return others.empty() ? std::nullopt : std::optional(others.front());
}

fs::path installedShim() {
  fs::path shim = fs::canonical(kThisProgram).replace_filename(kShimName);
  if (!isProgram(shim)) throw std::runtime_error(shim.string() + " is missing");
  return shim;
}

}  // namespace ptxopt::driver
