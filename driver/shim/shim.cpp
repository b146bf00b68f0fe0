// Build tools read ptxas's output, and XLA even looks for the word "warning" in it. So the shim passes all of it on,
// and calls its own messages notes.
#include "driver/shim/shim.h"

#include <spdlog/fmt/fmt.h>
#include <unistd.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "driver/files.h"
#include "driver/heap.h"
#include "driver/messages.h"
#include "driver/process.h"
#include "driver/report.h"
#include "driver/shim/ptxas_call.h"
#include "driver/toolkit.h"

namespace ptxopt::driver {
namespace {

namespace fs = std::filesystem;

// Those of PTX_OPT_FLAGS, then `--NAME` for each `--ptx-opt-NAME`, which is taken out of ptxas's arguments.
std::vector<std::string> takeOwnOptions(std::vector<std::string>& arguments) {
  constexpr std::string_view kPrefix = "--ptx-opt-";
  const auto isOwn = [&](const std::string& argument) { return argument.starts_with(kPrefix); };
  std::vector<std::string> own = splitWords(environmentVariable("PTX_OPT_FLAGS"));
  for (const std::string& argument : arguments) {
    if (isOwn(argument)) own.push_back("--" + argument.substr(kPrefix.size()));
  }
  std::erase_if(arguments, isOwn);
  return own;
}

// If what looks like ptxas leads back to a shim, that one sees from the variable that it must look further.
std::string findRealPtxas(const std::string& chosen) {
  const std::string callers = environmentVariable(kCallersVariable);
  const std::optional<fs::path> real = chosen.empty() || !callers.empty() ? findPtxas() : fs::path(chosen);
  if (!real) throw std::runtime_error("the real ptxas was not found; set PTX_OPT_PTXAS to its path");
  setenv(kCallersVariable, fmt::format("{}:{}", callers, real->string()).c_str(), 1);
  return *real;
}

int passOn(const ProcessResult& result) {
  writeAll(STDOUT_FILENO, result.out, "standard output");
  writeAll(STDERR_FILENO, result.err, "standard error");
  return result.status;
}

class Shim {
 public:
  explicit Shim(std::vector<std::string> arguments)
      : arguments_(std::move(arguments)), own_(takeOwnOptions(arguments_)) {}

  int run() {
    const bool isNested = !environmentVariable(kCallersVariable).empty();
    std::optional<PtxasCall> call;
    // Known even if another option is faulty.
    shim_.strict = std::ranges::find(own_, "--strict") != own_.end();
    try {
      shim_ = parseShimSettings(own_);
      call.emplace(arguments_);
    } catch (const std::exception& error) {
      if (!isNested) giveUp(error.what());
    }
    shim_.settings.ptxas = findRealPtxas(shim_.settings.ptxas);
    if (call && !isNested) {
      if (call->asksForVersion) return printVersion();
      if (call->hasInputAsString) {
        giveUp("it is given with --input-as-string");
      } else if (isWorthOptimizing(*call)) {
        return assemble(*call);
      }
    }
    replaceProcess(command(arguments_));
  }

 private:
  // nvcc also runs ptxas just to check the PTX that it is about to embed.
  [[nodiscard]] bool isWorthOptimizing(const PtxasCall& call) const {
    return !call.inputs.empty() && !call.isForDebugging && (call.makesSass() || call.hasOutput || shim_.inPlace);
  }

  [[nodiscard]] std::vector<std::string> command(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), shim_.settings.ptxas);
    return arguments;
  }

  void giveUp(const std::string& reason) const {
    const std::string firstLine = reason.substr(0, reason.find('\n'));
    if (shim_.strict) throw std::runtime_error("cannot optimize the PTX: " + firstLine);
    fmt::print(stderr, "ptx-opt: note: ptxas gets the original PTX: {}\n", printable(firstLine));
  }

  // Triton keys its cache by this text. The added line must not look like "release 13.0" or "V13.0.88".
  [[nodiscard]] int printVersion() const {
    ProcessResult result = runProcess(command(arguments_));
    result.out += fmt::format("Through ptx-opt {}", version());
    for (const std::string& option : own_) result.out += ' ' + option;
    result.out += '\n';
    return passOn(result);
  }

  int assemble(const PtxasCall& call) {
    for (const size_t input : call.inputs) {
      if (call.arguments[input] == kStandardStream) standardInput_ = readFile(kStandardStream);
    }
    std::optional<ProcessResult> optimized;
    try {
      optimized = assembleOptimized(call);
    } catch (const std::exception& error) {
      giveUp(error.what());
    }
    if (optimized && optimized->status == 0) return passOn(*optimized);
    const ProcessResult original = runProcess(command(arguments_), standardInput_);
    if (optimized && original.status == 0) {
      giveUp(fmt::format("it refused the optimized PTX, with status {}", optimized->status));
    }
    return passOn(original);
  }

  ProcessResult assembleOptimized(const PtxasCall& call) {
    const TemporaryFolder folder;
    std::vector<std::string> files;
    for (const size_t input : call.inputs) {
      files.push_back(folder / fmt::format("{}.ptx", files.size()));
      // Not even a crash of the optimizer may break the build.
      runIsolated([&] { optimizeFile(call, call.arguments[input], files.back()); });
    }
    ProcessResult result = runProcess(command(call.withInputs(files)));
    for (size_t index = 0; index < files.size(); ++index) {
      const std::string& input = call.arguments[call.inputs[index]];
      boost::replace_all(result.err, files[index], input);
      if (!shim_.inPlace || result.status != 0 || input == kStandardStream) continue;
      if (const std::string text = readFile(files[index]); text != readFile(input)) writeFile(input, text);
    }
    return result;
  }

  void optimizeFile(const PtxasCall& call, const std::string& input, const std::string& output) const {
    if (input != kStandardStream && !fs::is_regular_file(input)) {
      throw std::runtime_error(input + " is no regular file");
    }
    Settings settings = shim_.settings;
    const std::string gpu = boost::replace_first_copy(call.arch, "compute_", "sm_");
    if (settings.arch.empty() && archNumber(gpu) != 0) {
      settings.arch = gpu;
      settings.options.passOptions.arch = archNumber(gpu);
    }
    settings.ptxasArguments.insert(settings.ptxasArguments.begin(), call.flags.begin(), call.flags.end());
    try {
      const Outcome outcome = runJob(input, input == kStandardStream ? standardInput_ : readInput(input), settings);
      writeFile(output, outcome.text);
      fmt::print(stderr, "{}{}", outcome.diagnostics, formatReport({&outcome.report, 1}, settings.report));
    } catch (const grammar::ReadError& error) {
      throw std::runtime_error(fmt::format("{}: {}", placeOf(input, error), error.what()));
    }
  }

  std::vector<std::string> arguments_;
  std::vector<std::string> own_;
  ShimSettings shim_;
  std::string standardInput_;
};

}  // namespace

int runShim(std::vector<std::string> arguments) { return Shim(std::move(arguments)).run(); }

}  // namespace ptxopt::driver
