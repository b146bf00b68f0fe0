#include "tests/support/workloads.h"

#include <dlfcn.h>
#include <spdlog/fmt/fmt.h>

#include <algorithm>

#include "driver/files.h"
#include "driver/process.h"
#include "driver/settings.h"
#include "tests/support/files.h"
#include "tests/support/records.h"

namespace ptxopt::tests {

namespace fs = std::filesystem;

std::vector<Workload> allWorkloads() {
  std::vector<Workload> workloads;
  for (const fs::path& file : filesUnder(sourcePath("tests/workloads"), ".ptx")) {
    if (!file.stem().has_extension()) continue;
    const fs::path source = file.parent_path() / file.stem().replace_extension(".c");
    if (workloads.empty() || workloads.back().source != source) {
      workloads.push_back({.folder = file.parent_path().filename(), .name = source.stem(), .source = source});
    }
    workloads.back().files.push_back(file);
  }
  return workloads;
}

std::string compilerOf(const fs::path& file) { return file.stem().extension().string().substr(1); }

std::vector<Idiom> allIdioms() {
  std::vector<Idiom> idioms;
  for (const fs::path& file : filesUnder(sourcePath("tests/workloads/idioms"), "/in.ptx")) {
    const fs::path folder = file.parent_path();
    const std::string flags = fs::exists(folder / "options") ? driver::readFile(folder / "options") : "";
    idioms.push_back({.name = folder.filename(),
                      .folder = folder,
                      .options = driver::parseCommandLine(split(flags, '\n')).settings.options});
  }
  return idioms;
}

HostKernel::HostKernel(const fs::path& source) {
  const driver::TemporaryFolder folder;
  const auto compiled = driver::runProcess({"clang", "-O1", "-w", "-shared", "-fPIC", "-ffp-contract=off",
                                            "-fno-strict-aliasing", source, "-o", folder / "kernel.so"});
  if (compiled.status != 0) throw std::runtime_error(compiled.err);
  void* library = dlopen((folder / "kernel.so").c_str(), RTLD_NOW);
  if (library == nullptr) throw std::runtime_error("cannot load the host build of " + source.string());
  library_ = {library, dlclose};
  entry_ = reinterpret_cast<decltype(entry_)>(dlsym(library, "k"));
  if (entry_ == nullptr) throw std::runtime_error(source.string() + " has no kernel k");
}

std::string disagreementWithHost(const std::string& ptx, const HostKernel& host, unsigned records,
                                 const std::function<void(std::span<uint8_t>)>& prepare) {
  RecordKernel kernel(ptx);
  for (unsigned seed = 0; seed < records; ++seed) {
    alignas(32) Record in = makeRecord(seed, kernel.hints());
    alignas(32) Record expected{};
    if (prepare) prepare(in);
    const uint32_t rounds = 1 + (seed % 2);
    host(expected.data(), in.data(), rounds);
    Record actual{};
    if (const std::string problem = kernel.run(actual, in, rounds); !problem.empty()) {
      return fmt::format("record {}: {}\n", seed, problem);
    }
    const auto [wrong, right] = std::ranges::mismatch(actual, expected);
    if (wrong == actual.end()) continue;
    return fmt::format("record {}: byte {} is {:#x}, but {:#x} on the host\n", seed, wrong - actual.begin(), *wrong,
                       *right);
  }
  return {};
}

}  // namespace ptxopt::tests
