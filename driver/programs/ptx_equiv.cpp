#include <spdlog/fmt/fmt.h>

#include <CLI/CLI.hpp>
#include <algorithm>

#include "driver/equivalence/equivalence.h"
#include "driver/files.h"
#include "driver/messages.h"

namespace {

using namespace ptxopt;
using equivalence::Verdict;

enum Status : uint8_t { Equivalent, Different, Undecided };

// Null after an error, which is printed.
std::unique_ptr<ir::Module> readModule(const std::string& path) {
  try {
    return grammar::read(driver::readFile(path));
  } catch (const grammar::ReadError& error) {
    fmt::print(stderr, "{}", driver::formatError(path, error));
    return nullptr;
  }
}

Status run(int argc, char** argv) {
  std::string first;
  std::string second;
  equivalence::CheckOptions options;
  CLI::App app("Checks that each function of B does what that of A does, wherever A is defined.", "ptx-equiv");
  app.footer("The status is 0 if all functions are proved or tested, 1 if any differs, and 2 otherwise.");
  app.set_version_flag("--version", "ptx-equiv " PTX_OPT_VERSION);
  app.add_option("A", first, "The original PTX file, or - for standard input")->required();
  app.add_option("B", second, "The PTX file that is to replace it")->required();
  app.add_option("--inputs", options.inputs, "How many inputs to test each function on")
      ->check(CLI::PositiveNumber)
      ->capture_default_str();
  app.add_option("--steps", options.stepLimit, "Give up on an input after so many instructions")->capture_default_str();
  app.add_option("--seed", options.seed, "Test on other inputs");
  app.add_flag("!--no-proof", options.prove, "Test even the functions that can be proved");
  app.add_option("--assume-aligned", options.assumedAlignment, "Pointer parameters are aligned to this many bytes")
      ->check(CLI::IsMember({1, 2, 4, 8, 16, 32, 64, 128, 256}));
  app.add_flag("--relaxed-nans", options.relaxedNans, "Any stored NaN may stand for any other");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? Equivalent : Undecided;
  }

  const auto a = readModule(first);
  const auto b = readModule(second);
  if (!a || !b) return Undecided;
  const std::vector<Verdict> verdicts = equivalence::check(*a, *b, options);
  std::string report;
  for (const Verdict& verdict : verdicts) report += verdict.text();
  driver::writeFile(driver::kStandardStream, report);
  if (std::ranges::count(verdicts, Verdict::Kind::Differs, &Verdict::kind) != 0) return Different;
  return std::ranges::all_of(verdicts, &Verdict::holds) ? Equivalent : Undecided;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run(argc, argv);
  } catch (const std::exception& error) {
    fmt::print(stderr, "ptx-equiv: error: {}\n", error.what());
    return Undecided;
  }
}
