#include <spdlog/fmt/fmt.h>

#include <CLI/CLI.hpp>
#include <map>

#include "driver/ptxas.h"
#include "tests/gpu/runner.h"
#include "tests/support/program.h"
#include "tests/support/table.h"

namespace ptxopt::tests {
namespace {

namespace fs = std::filesystem;

enum Status : uint8_t { Passed, Mismatch, Broken, Slower };

Status prepare(const fs::path& folder, const JobSelection& selection, bool keepsPtx) {
  std::vector<std::string> skipped;
  std::vector<Job> jobs = collectJobs(selection, skipped);
  const driver::Ptxas ptxas{.arguments = {fmt::format("-arch=sm_{}", selection.arch)}};
  if (!keepsPtx) {
    for (Job& job : jobs) {
      job.before = ptxas.assemble(job.before).cubin;
      job.after = ptxas.assemble(job.after).cubin;
    }
  }
  writeJobs(folder, jobs);
  fs::copy_file("/proc/self/exe", folder / "ptx-opt-gpu", fs::copy_options::overwrite_existing);
  for (const std::string& name : skipped) fmt::print("left out: {}\n", name);
  fmt::print("{} pairs are in {}; {} kernels are for another GPU or do not keep to their records\n", jobs.size(),
             folder.string(), skipped.size());
  return Passed;
}

Status timeAll(const Gpu& gpu, const std::vector<Job>& jobs, const RunSettings& settings) {
  std::vector<Row> rows{{"Throughput", "After over before", "Goal"}};
  std::map<std::string, std::vector<double>> groups;
  Status status = Passed;
  for (const Job& job : jobs) {
    if (job.leastSpeedup == 0) continue;
    const double speedup = measureSpeedup(gpu, job, settings);
    if (speedup < job.leastSpeedup) status = Slower;
    rows.push_back({job.name, times(speedup), speedup < job.leastSpeedup ? "MISSED" : "met"});
    groups[job.name.substr(0, job.name.find('/'))].push_back(speedup);
  }
  for (const auto& [group, speedups] : groups) {
    rows.push_back({group + ", geometric mean", times(geometricMean(speedups)), ""});
  }
  printTable(rows);
  return status;
}

Status runAll(const std::vector<Job>& jobs, const std::string& library, const RunSettings& settings) {
  try {
    const Gpu gpu(library);
    size_t mismatches = 0;
    for (const Job& job : jobs) {
      fmt::print(stderr, "comparing {}\n", job.name);
      const std::string mismatch = findMismatch(gpu, job, settings);
      if (mismatch.empty()) continue;
      ++mismatches;
      fmt::print("MISMATCH in {}: {}\n", job.name, mismatch);
    }
    fmt::print("{}: {} of {} pairs agree on {} records\n\n", gpu.name(), jobs.size() - mismatches, jobs.size(),
               settings.records);
    return mismatches == 0 ? timeAll(gpu, jobs, settings) : Mismatch;
  } catch (const NoGpu& reason) {
    fmt::print("skipped: there is no GPU, so nothing was run or timed: {}\n", reason.what());
    return Passed;
  }
}

int parseAndRun(int argc, char** argv) {
  fs::path folder;
  JobSelection selection;
  RunSettings settings;
  bool keepsPtx = false;
  std::string library = "libcuda.so.1";
  CLI::App app("Compares and times kernels on a GPU, before and after ptx-opt.", "ptx-opt-gpu");
  app.footer("The status is 1 after a mismatch, 2 after an error, 3 if a kernel is too slow, and otherwise 0.");
  app.option_defaults()->always_capture_default();
  app.require_subcommand(1);
  CLI::App& first = *app.add_subcommand("prepare", "Write the kernels and this program into a folder; needs no GPU");
  CLI::App& second = *app.add_subcommand("run", "Run a prepared folder; needs only the CUDA driver");
  for (CLI::App* command : {&first, &second}) {
    command->add_option("folder", folder)->required();
    command->add_option("--filter", selection.filter, "Only the kernels whose names hold this text");
  }
  first.add_option("--arch", selection.arch, "The GPU: 90 for sm_90");
  first.add_option("--generated", selection.generated, "How many random kernels to add");
  first.add_flag("--ptx", keepsPtx, "Leave assembling to the driver");
  second.add_option("--records", settings.records, "How many inputs to compare on")->check(CLI::PositiveNumber);
  second.add_option("--rounds", settings.rounds, "Trips through the loop in a timed run")->check(CLI::PositiveNumber);
  second.add_option("--driver", library, "The driver's library");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? Passed : Broken;
  }
  if (first.parsed()) return prepare(folder, selection, keepsPtx);
  std::vector<Job> jobs = readJobs(folder);
  std::erase_if(jobs, [&](const Job& job) { return job.name.find(selection.filter) == std::string::npos; });
  return runAll(jobs, library, settings);
}

}  // namespace
}  // namespace ptxopt::tests

int main(int argc, char** argv) {
  return ptxopt::tests::statusOf("ptx-opt-gpu", [&] { return ptxopt::tests::parseAndRun(argc, argv); });
}
