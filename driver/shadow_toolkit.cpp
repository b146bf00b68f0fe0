#include "driver/shadow_toolkit.h"

#include <algorithm>
#include <stdexcept>

#include "driver/files.h"
#include "driver/process.h"
#include "driver/text.h"
#include "driver/toolkit.h"

namespace ptxopt::driver {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kProfile = "nvcc.profile";

fs::path defaultToolkit() {
  const std::vector<fs::path> compilers = findPrograms("nvcc");
  const std::optional<fs::path> program = compilers.empty() ? findPtxas() : compilers.front();
  if (!program) throw std::runtime_error("no CUDA toolkit was found; name one with --cuda-path");
  return fs::canonical(*program).parent_path().parent_path();
}

// An nvcc may be a script or a link that leads into another folder. A link to that script would run the real ptxas.
fs::path homeOfCompiler(const fs::path& toolkit) {
  const fs::path nvcc = toolkit / "bin/nvcc";
  if (!isProgram(nvcc) || fs::exists(toolkit / "bin" / kProfile)) return toolkit;
  const std::string steps = runProcess({fs::canonical(nvcc), "--dryrun", "-E", "-x", "cu", "/dev/null"}).err;
  const fs::path folder = between(steps, "#$ _HERE_=", '\n');
  if (folder.empty()) throw std::runtime_error(nvcc.string() + " --dryrun does not say where the compiler is");
  return folder.parent_path();
}

fs::path realToolkit(const fs::path& named) {
  const fs::path toolkit = homeOfCompiler(named.empty() ? defaultToolkit() : named);
  if (fs::exists(toolkit / kRealToolkit)) return fs::canonical(toolkit / kRealToolkit);
  if (!isProgram(toolkit / "bin/ptxas") && !isProgram(toolkit / "bin/nvcc")) {
    throw std::runtime_error(toolkit.string() + " is no CUDA toolkit: it has neither bin/nvcc nor bin/ptxas");
  }
  return fs::canonical(toolkit);
}

void linkEntries(const fs::path& from, const fs::path& to, std::initializer_list<std::string_view> except) {
  for (const fs::path& entry : fs::directory_iterator(from)) {
    if (std::ranges::count(except, entry.filename().native()) == 0) fs::create_symlink(entry, to / entry.filename());
  }
}

// Whatever else the user has put there stays.
void removeLinks(const fs::path& folder) {
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.is_symlink()) fs::remove(entry);
  }
}

}  // namespace

void makeShadowToolkit(const fs::path& folder, const fs::path& toolkit) {
  const fs::path real = realToolkit(toolkit);
  const fs::path shim = installedShim();
  if (fs::exists(folder) && !fs::is_empty(folder) && !fs::is_symlink(folder / kRealToolkit)) {
    throw std::runtime_error(folder.string() + " is neither empty nor a shadow toolkit");
  }

  fs::create_directories(folder / "bin");
  removeLinks(folder);
  removeLinks(folder / "bin");
  fs::create_symlink(real, folder / kRealToolkit);
  linkEntries(real, folder, {"bin"});
  linkEntries(real / "bin", folder / "bin", {"ptxas", kProfile});
  fs::create_symlink(shim, folder / "bin/ptxas");
  // The profile sets the PATH in which nvcc finds ptxas, and conda's leads back to the real toolkit. `+=` prepends.
  if (const fs::path profile = real / "bin" / kProfile; fs::exists(profile)) {
    writeFile(folder / "bin" / kProfile, readFile(profile) + "\nPATH += $(_HERE_):\n");
  }
}

}  // namespace ptxopt::driver
