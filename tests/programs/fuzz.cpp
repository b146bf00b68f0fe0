#include <spdlog/fmt/fmt.h>

#include <CLI/CLI.hpp>

#include "driver/files.h"
#include "tests/fuzz/campaign.h"
#include "tests/support/program.h"

namespace ptxopt::tests {
namespace {

struct Settings {
  uint64_t first = 0;
  uint64_t programs = 100'000;
  uint64_t assembleEvery = 100;
  uint64_t maxFailures = 10;
  std::filesystem::path folder = "fuzz-failures";
  bool print = false;
};

void report(const Trial& trial, uint64_t seed, const Settings& settings) {
  const Trial smallest = shrink(trial);
  const std::filesystem::path path = settings.folder / fmt::format("{}.ptx", seed);
  std::filesystem::create_directories(settings.folder);
  driver::writeFile(path, smallest.directives() + smallest.ptx);
  const std::string problem = run(smallest).problem;
  fmt::print("{}: {}\n", path.string(), problem.substr(0, problem.find("\n  ")));
}

int fuzz(const Settings& settings) {
  const Campaign campaign;
  driver::Counts programsWith;
  uint64_t done = 0;
  uint64_t compared = 0;
  uint64_t failures = 0;
  for (; done < settings.programs && failures < settings.maxFailures; ++done) {
    const uint64_t seed = settings.first + done;
    Trial trial = campaign.trial(seed);
    trial.assembles = settings.assembleEvery != 0 && seed % settings.assembleEvery == 0;
    if (settings.print) fmt::print("// Seed {}\n{}{}", seed, trial.directives(), trial.ptx);
    if (done % 10'000 == 0) fmt::print(stderr, "at seed {}\n", seed);
    std::fflush(stdout);
    const Outcome outcome = run(trial);
    if (outcome.compared) ++compared;
    for (const auto& [name, count] : outcome.counts) ++programsWith[name];
    if (outcome.problem.empty()) continue;
    ++failures;
    report(trial, seed, settings);
  }
  for (const auto& [name, count] : programsWith) fmt::print("{:>10} programs with {}\n", count, name);
  fmt::print("{} programs, {} of them rewritten and compared; {} failed\n", done, compared, failures);
  return failures == 0 ? 0 : 1;
}

int parseAndFuzz(int argc, char** argv) {
  Settings settings;
  CLI::App app("Optimizes random programs, and shrinks those that come out wrong.", "ptx-opt-fuzz");
  app.option_defaults()->always_capture_default();
  app.add_option("--seed", settings.first, "The first program's seed; the others follow it");
  app.add_option("--programs", settings.programs, "How many to try");
  app.add_option("--assemble-every", settings.assembleEvery,
                 "One program in so many goes through ptxas too; 0 for none");
  app.add_option("--max-failures", settings.maxFailures, "Stop after so many");
  app.add_option("--failures", settings.folder, "The folder for shrunk failures, which are written as case files");
  app.add_flag("--print", settings.print, "Print each program before it is tried");
  CLI11_PARSE(app, argc, argv);
  return fuzz(settings);
}

}  // namespace
}  // namespace ptxopt::tests

int main(int argc, char** argv) {
  return ptxopt::tests::statusOf("ptx-opt-fuzz", [&] { return ptxopt::tests::parseAndFuzz(argc, argv); });
}
