#include "tests/support/workloads.h"

#include <dlfcn.h>
#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <cstring>

#include "driver/equivalence/inputs.h"
#include "driver/files.h"
#include "driver/process.h"
#include "driver/settings.h"
#include "grammar/reader.h"
#include "tests/support/files.h"

namespace ptxopt::tests {
namespace {

namespace fs = std::filesystem;

ir::Bytes bytesOf(auto value) {
  ir::Bytes bytes(sizeof value);
  std::memcpy(bytes.data(), &value, sizeof value);
  return bytes;
}

}  // namespace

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
  constexpr uint64_t kIn = uint64_t{1} << 40;
  constexpr uint64_t kOut = uint64_t{2} << 40;
  const auto module = grammar::read(ptx);
  const ir::Function& kernel = *std::ranges::find_if(module->functions, &ir::Function::isKernel);
  const equivalence::Hints hints = equivalence::hintsFrom(kernel);
  const ir::Layout layout({module.get()});
  ir::Interpreter interpreter(*module, layout);
  for (unsigned seed = 0; seed < records; ++seed) {
    alignas(32) std::array<uint8_t, kRecordBytes> in{};
    alignas(32) std::array<uint8_t, kRecordBytes> expected{};
    equivalence::fillPattern(in, seed, ir::mix(seed, 0), hints);
    if (prepare) prepare(in);
    const uint32_t rounds = 1 + (seed % 2);
    host(expected.data(), in.data(), rounds);

    const auto memory = [&](uint64_t address, uint64_t, std::span<uint8_t, ir::kPageBytes> page) {
      if (address == kIn) std::ranges::copy(in, page.begin());
    };
    const ir::Trace trace =
        interpreter.run(kernel, {.arguments = {bytesOf(kOut), bytesOf(kIn), bytesOf(rounds)}, .memory = memory});
    if (trace.ending != ir::Trace::Ending::Returned) return fmt::format("record {}: {}\n", seed, trace.problem);
    std::array<uint8_t, kRecordBytes> actual{};
    for (const ir::Event& store : trace.events) {
      if (store.address - kOut >= kRecordBytes) return fmt::format("record {}: an effect outside the record\n", seed);
      std::ranges::copy(store.bytes, &actual.at(store.address - kOut));
    }
    const auto [wrong, right] = std::ranges::mismatch(actual, expected);
    if (wrong == actual.end()) continue;
    return fmt::format("record {}: byte {} is {:#x}, but {:#x} on the host\n", seed, wrong - actual.begin(), *wrong,
                       *right);
  }
  return {};
}

}  // namespace ptxopt::tests
