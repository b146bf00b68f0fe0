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
// In a shadow toolkit: the link to the real one.
constexpr std::string_view kRealToolkit = "ptx-opt-real-toolkit";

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

fs::path findToolkit() {
  const std::vector<fs::path> compilers = findPrograms("nvcc");
  const std::optional<fs::path> program = compilers.empty() ? findPtxas() : compilers.front();
  if (!program) throw std::runtime_error("no CUDA toolkit was found; name one with --cuda-path");
  return fs::canonical(*program).parent_path().parent_path();
}

void linkEntries(const fs::path& from, const fs::path& to, std::string_view except) {
  for (const fs::path& entry : fs::directory_iterator(from)) {
    if (entry.filename() != except) fs::create_symlink(entry, to / entry.filename());
  }
}

// Whatever else the user has put there stays.
void removeLinks(const fs::path& folder) {
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.is_symlink()) fs::remove(entry);
  }
}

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

void makeShadowToolkit(const fs::path& folder, fs::path toolkit) {
  if (toolkit.empty()) toolkit = findToolkit();
  if (fs::exists(toolkit / kRealToolkit)) toolkit /= kRealToolkit;
  if (!isProgram(toolkit / "bin/ptxas"))
    throw std::runtime_error(toolkit.string() + " is no CUDA toolkit: it has no bin/ptxas");
  toolkit = fs::canonical(toolkit);
  const fs::path shim = fs::canonical(kThisProgram).replace_filename(kShimName);
  if (!isProgram(shim)) throw std::runtime_error(shim.string() + " is missing");
  if (fs::exists(folder) && !fs::is_empty(folder) && !fs::is_symlink(folder / kRealToolkit)) {
    throw std::runtime_error(folder.string() + " is neither empty nor a shadow toolkit");
  }

  fs::create_directories(folder / "bin");
  removeLinks(folder);
  removeLinks(folder / "bin");
  fs::create_symlink(toolkit, folder / kRealToolkit);
  linkEntries(toolkit, folder, "bin");
  linkEntries(toolkit / "bin", folder / "bin", "ptxas");
  fs::create_symlink(shim, folder / "bin/ptxas");
}

}  // namespace ptxopt::driver
