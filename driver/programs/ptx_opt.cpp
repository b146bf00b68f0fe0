#include <spdlog/fmt/fmt.h>

#include <csignal>

#include "driver/files.h"
#include "driver/heap.h"
#include "driver/messages.h"
#include "driver/settings.h"

namespace {

using namespace ptxopt;
using namespace ptxopt::driver;

int run(CommandLine line) {
  if (line.reply) {
    writeFile(kStandardStream, *line.reply);
    return 0;
  }
  Options& options = line.settings.options;
  if (line.settings.printAfterAll) {
    options.afterPass = [](std::string_view pass, std::string_view function, std::string_view text) {
      fmt::print(stderr, "// After {} on {}\n{}\n\n", pass, function, text);
    };
  }
  const std::string name = line.inputs[0] == kStandardStream ? "<stdin>" : line.inputs[0];
  try {
    const Result result = optimize(readInput(line.inputs[0]), options);
    writeFile(line.output, result.text);
    fmt::print(stderr, "{}", formatRemarks(name, result));
    if (line.settings.statistics) fmt::print(stderr, "{}", formatStatistics(result));
    if (options.timePasses) fmt::print(stderr, "{}", formatTimes(result));
    return 0;
  } catch (const grammar::ReadError& error) {
    fmt::print(stderr, "{}", formatError(name, error));
    return 1;
  }
}

}  // namespace

int main(int argc, char** argv) {
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    return run(parseCommandLine({argv + 1, argv + argc}));
  } catch (const UsageError& error) {
    fmt::print(stderr, "ptx-opt: error: {}\nSee ptx-opt --help.\n", error.what());
    return 2;
  } catch (const std::exception& error) {
    fmt::print(stderr, "ptx-opt: error: {}\n", error.what());
    return 1;
  }
}
