#include <spdlog/fmt/fmt.h>

#include <csignal>
#include <set>

#include "driver/files.h"
#include "driver/heap.h"
#include "driver/messages.h"
#include "driver/progress.h"
#include "driver/report.h"
#include "driver/shadow_toolkit.h"

namespace ptxopt::driver {
namespace {

namespace fs = std::filesystem;

constexpr int kFailure = 1;
constexpr int kBadUsage = 2;

// One for each input. Throws unless they all differ.
std::vector<fs::path> outputsOf(const CommandLine& line) {
  const bool isFolder = line.output != kStandardStream && (fs::is_directory(line.output) || line.output.ends_with('/'));
  if (!line.inPlace && !isFolder) {
    if (line.inputs.size() > 1) {
      throw UsageError("several inputs need --in-place, or a folder for the outputs: -o FOLDER/");
    }
    return {line.output};
  }
  std::vector<fs::path> outputs;
  std::set<fs::path> taken;
  for (const fs::path input : line.inputs) {
    if (input == kStandardStream) throw UsageError("standard input has no file name to give its output");
    outputs.push_back(line.inPlace ? input : line.output / input.filename());
    if (!taken.insert(outputs.back()).second) {
      throw UsageError("two inputs would be written to " + outputs.back().string());
    }
  }
  if (isFolder) fs::create_directories(line.output);
  return outputs;
}

Outcome runWithProgress(const CommandLine& line, size_t index, const std::string& name,
                        ProgressLine::Clock::time_point start) {
  std::string text = readInput(line.inputs[index]);
  Settings settings = line.settings;
  std::optional<ProgressLine> progress;
  if (line.printAfterAll) {
    settings.options.afterPass = [](std::string_view pass, std::string_view function, std::string_view body) {
      fmt::print(stderr, "// After {} on {}\n{}\n\n", pass, function, body);
    };
  } else {
    progress.emplace(line.inputs.size() == 1 ? name : fmt::format("[{}/{}] {}", index + 1, line.inputs.size(), name),
                     start);
    settings.options.progress = [&](size_t done, size_t total) { progress->update(done, total); };
  }
  return runJob(name, std::move(text), settings);
}

// A bad input does not stop the others.
int optimizeFiles(const CommandLine& line) {
  const auto start = ProgressLine::Clock::now();
  const std::vector<fs::path> outputs = outputsOf(line);
  std::vector<ModuleReport> reports;
  for (size_t index = 0; index < outputs.size(); ++index) {
    const std::string name = line.inputs[index] == kStandardStream ? "<stdin>" : line.inputs[index];
    try {
      Outcome outcome = runWithProgress(line, index, name, start);
      writeFile(outputs[index], outcome.text);
      fmt::print(stderr, "{}", outcome.diagnostics);
      reports.push_back(std::move(outcome.report));
    } catch (const std::exception& error) {
      fmt::print(stderr, "{}", formatError(name, error));
    }
  }
  const std::string report = formatReport(reports, line.settings.report);
  if (isStandardOutput(outputs.front())) {
    fmt::print(stderr, "{}", report);
  } else {
    writeFile(kStandardStream, report);
  }
  return reports.size() == outputs.size() ? 0 : kFailure;
}

int run(const CommandLine& line) {
  if (line.reply) {
    writeFile(kStandardStream, *line.reply);
  } else if (!line.shadowToolkit.empty()) {
    makeShadowToolkit(line.shadowToolkit, line.cudaPath);
  } else {
    return optimizeFiles(line);
  }
  return 0;
}

}  // namespace
}  // namespace ptxopt::driver

int main(int argc, char** argv) {
  using namespace ptxopt::driver;
  std::signal(SIGXFSZ, SIG_IGN);  // Then a limit on file size is an error like a full disk.
  try {
    return run(parseCommandLine({argv + 1, argv + argc}));
  } catch (const UsageError& error) {
    fmt::print(stderr, "{}See ptx-opt --help.\n", formatError("ptx-opt", error));
    return kBadUsage;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}", formatError("ptx-opt", error));
    return kFailure;
  }
}
