#include <spdlog/fmt/fmt.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <thread>

#include "tests/bench/sections.h"
#include "tests/support/program.h"

namespace ptxopt::tests {
namespace {

struct Section {
  std::string_view name;
  std::string_view summary;
  bool (*run)(const Selection&);
};

constexpr auto kSections = std::to_array<Section>({
    {.name = "workloads", .summary = "SASS of the multi-precision kernels, before and after", .run = benchWorkloads},
    {.name = "estimate", .summary = "how often the carry pass picks a worse candidate", .run = benchEstimate},
    {.name = "idioms", .summary = "SASS of the memory, byte and float idioms, against their edits", .run = benchIdioms},
    {.name = "corpus",
     .summary = "PTX from public projects: what improves, and that nothing grows",
     .run = benchCorpus},
    {.name = "equivalence", .summary = "verdicts of ptx-equiv on before against after", .run = benchEquivalence},
    {.name = "libraries", .summary = "that no kernel of the CUDA libraries grows", .run = benchLibraries},
    {.name = "speed", .summary = "CPU time against ptxas's, and memory", .run = benchSpeed},
    {.name = "scaling", .summary = "time and memory on huge inputs, and on bad ones", .run = benchScaling},
});

int run(int argc, char** argv) {
  Selection selection{.jobs = std::max(1U, std::thread::hardware_concurrency())};
  CLI::App app("Measures what ptx-opt gains, in all sections or in those named.", "ptx-opt-bench");
  app.fallthrough();
  app.add_option("--filter", selection.filter, "Only the files whose names hold this text");
  app.add_option("--arch", selection.archs, "The GPUs for the workloads, such as 90,120")
      ->delimiter(',')
      ->allow_extra_args(false);
  app.add_option("-j,--jobs", selection.jobs, "How many files to work on at once")->check(CLI::PositiveNumber);
  app.add_option("--sample", selection.sampleStep, "Assemble one in so many of cuSPARSE's modules")
      ->check(CLI::PositiveNumber);
  for (const Section& section : kSections) app.add_subcommand(std::string(section.name), std::string(section.summary));
  CLI11_PARSE(app, argc, argv);

  bool passed = true;
  for (const Section& section : kSections) {
    if (!app.get_subcommands().empty() && !app.got_subcommand(std::string(section.name))) continue;
    fmt::print("## {}: {}\n\n", section.name, section.summary);
    passed &= section.run(selection);
    std::fflush(stdout);
  }
  return passed ? 0 : 1;
}

}  // namespace
}  // namespace ptxopt::tests

int main(int argc, char** argv) {
  return ptxopt::tests::statusOf("ptx-opt-bench", [&] { return ptxopt::tests::run(argc, argv); });
}
