#include "driver/settings.h"

#include <spdlog/fmt/fmt.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>
#include <iomanip>
#include <sstream>
#include <thread>

namespace ptxopt::driver {
namespace {

const PassInfo& passNamed(const std::string& name) {
  const auto found = std::ranges::find(allPasses(), name, &PassInfo::name);
  if (found == allPasses().end()) throw UsageError("there is no pass '" + name + "'; --print-passes lists them");
  return *found;
}

std::string passList() {
  std::string list;
  for (const PassInfo& pass : allPasses()) {
    if (&passNamed(std::string(pass.name)) == &pass) list += fmt::format("{:20} {}\n", pass.name, pass.summary);
  }
  return list;
}

// The options that choose passes and steer them, and those that show what they did.
class SettingsParser {
 public:
  explicit SettingsParser(CLI::App& app) {
    Options& options = settings_.options;
    app.option_defaults()->take_last()->group("Optimization");
    app.add_option("--arch", settings_.arch, "The GPU that costs are estimated for (default: the file's .target)")
        ->type_name("sm_NN");
    app.add_option("-O", level_, "0 copies the input; any other level runs all passes")
        ->check(CLI::Range(0, 3).description(""))
        ->type_name("LEVEL");
    for (CLI::Option* list : {app.add_option("--passes", chosen_, "Run just these passes, in this order"),
                              app.add_option("--skip-pass", skipped_, "Leave these passes out")}) {
      list->delimiter(',')->allow_extra_args(false)->take_all()->type_name("A,B");
    }
    app.add_option("--assume-aligned", options.passOptions.assumedAlignment,
                   "Promise that kernels' pointer parameters are aligned to this many bytes")
        ->check(CLI::IsMember({1, 2, 4, 8, 16, 32, 64, 128, 256}).description(""))
        ->type_name("BYTES");
    app.add_flag("--relaxed-nans", options.passOptions.relaxedNans, "Let any NaN stand for any other");
    app.add_option("-j,--jobs", options.jobs, "Optimize this many functions at once; 0 is one for each core")
        ->type_name("N");

    app.option_defaults()->group("With the real ptxas");
    app.add_flag("--measure", settings_.measure,
                 "Assemble the input and the candidates, and keep the best for each function");
    app.add_flag("--report{table}", report_, "Print each kernel's rewrites and SASS figures; --report=json for scripts")
        ->check(CLI::IsMember({"table", "json"}));
    app.add_option("--ptxas", settings_.ptxas, "The ptxas to run (default: the one in PATH or the CUDA toolkit)")
        ->type_name("PATH");
    app.add_option("--ptxas-arg", settings_.ptxasArguments, "One more argument for it: --ptxas-arg=-maxrregcount=64")
        ->allow_extra_args(false)
        ->take_all()
        ->type_name("ARG");

    app.option_defaults()->group("Inspection (on standard error)");
    app.add_flag("--remarks", options.passOptions.remarks, "Say what was rewritten, and what nearly was and why not");
    app.add_flag("--stats", settings_.statistics, "Count the rewrites of each kind");
    app.add_flag("--time-passes", options.timePasses, "Time each pass");
    app.add_flag("--verify-each", options.verifyEach, "Check the IR after each pass");
  }

  // Call after parsing.
  Settings finish() {
    Options& options = settings_.options;
    if (level_ == 0 || !chosen_.empty()) options.passes.clear();
    for (const std::string& name : chosen_) options.passes.push_back(passNamed(name));
    for (const std::string& name : skipped_) {
      std::erase_if(options.passes,
                    [&, skipped = passNamed(name)](const PassInfo& pass) { return pass.name == skipped.name; });
    }
    options.passOptions.arch = archNumber(settings_.arch);
    if (!settings_.arch.empty() && options.passOptions.arch == 0) {
      throw UsageError("--arch: '" + settings_.arch + "' is not of the form sm_90 or sm_90a");
    }
    if (!report_.empty()) settings_.report = report_ == "json" ? ReportFormat::Json : ReportFormat::Table;
    if (options.jobs == 0) options.jobs = std::thread::hardware_concurrency();
    return settings_;
  }

 private:
  Settings settings_;
  int level_ = 3;
  std::string report_;
  std::vector<std::string> chosen_;
  std::vector<std::string> skipped_;
};

// Returns the reply to --help or --version.
std::optional<std::string> parse(CLI::App& app, std::vector<std::string> arguments) {
  try {
    std::ranges::reverse(arguments);
    app.parse(arguments);
    return std::nullopt;
  } catch (const CLI::CallForHelp&) {
    return app.help();
  } catch (const CLI::CallForVersion&) {
    return app.version() + "\n";
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }
}

Settings parseWithSettings(CLI::App& app, std::vector<std::string> arguments) {
  app.set_help_flag();
  SettingsParser settings(app);
  parse(app, std::move(arguments));
  return settings.finish();
}

}  // namespace

CommandLine parseCommandLine(std::vector<std::string> arguments) {
  CommandLine line;
  CLI::App app("Optimizes PTX, between a compiler and ptxas.", "ptx-opt");
  app.set_version_flag("--version", fmt::format("ptx-opt {}", version()));
  auto* inputs = app.add_option("input", line.inputs, "PTX files (default: standard input)")->type_name("");
  auto* output = app.add_option("-o,--output", line.output,
                                "A file, which may be the input, or a FOLDER/ (default: standard output)")
                     ->type_name("PATH");
  app.add_flag("-i,--in-place", line.inPlace, "Replace each input")->excludes(output);
  app.add_flag_callback("--print-passes", [&] { line.reply = passList(); }, "List the passes");
  SettingsParser settings(app);
  app.add_flag("--print-after-all", line.printAfterAll, "Print a function after each pass that changes it");
  app.option_defaults()->group("Set-up for nvcc, XLA and MLIR");
  auto* shadow = app.add_option("--shadow-toolkit", line.shadowToolkit,
                                "Make a CUDA toolkit of links, in which ptxas is ptx-opt-ptxas")
                     ->type_name("FOLDER")
                     ->excludes(inputs);
  app.add_option("--cuda-path", line.cudaPath, "The toolkit to link to (default: that of nvcc in PATH)")
      ->type_name("FOLDER")
      ->needs(shadow);

  if (auto reply = parse(app, std::move(arguments))) return {.reply = std::move(reply)};
  line.settings = settings.finish();
  if (line.inputs.empty()) line.inputs.emplace_back("-");
  return line;
}

ShimSettings parseShimSettings(std::vector<std::string> arguments) {
  ShimSettings shim;
  CLI::App app;
  app.add_flag("--in-place", shim.inPlace);
  app.add_flag("--strict", shim.strict);
  shim.settings = parseWithSettings(app, std::move(arguments));
  return shim;
}

Settings parseSettings(std::vector<std::string> arguments) {
  CLI::App app;
  return parseWithSettings(app, std::move(arguments));
}

std::vector<std::string> splitWords(const std::string& text) {
  std::istringstream stream(text);
  std::vector<std::string> words;
  for (std::string word; stream >> std::quoted(word);) words.push_back(word);
  return words;
}

unsigned archNumber(std::string_view arch) {
  if (!arch.starts_with("sm_")) return 0;
  unsigned number = 0;
  const std::string_view suffix(std::from_chars(arch.begin() + 3, arch.end(), number).ptr, arch.end());
  return number >= 10 && number < 1000 && (suffix.empty() || suffix == "a" || suffix == "f") ? number : 0;
}

const char* version() { return PTX_OPT_VERSION; }

}  // namespace ptxopt::driver
