#include "driver/settings.h"

#include <spdlog/fmt/fmt.h>

#include <CLI/CLI.hpp>
#include <algorithm>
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

unsigned archNumber(const std::string& arch) {
  const size_t digits = arch.find_first_not_of("0123456789", 3);
  const std::string number = arch.starts_with("sm_") ? arch.substr(3, digits - 3) : "";
  const std::string suffix = digits == std::string::npos ? "" : arch.substr(digits);
  if (number.size() < 2 || number.size() > 3 || !(suffix.empty() || suffix == "a" || suffix == "f")) {
    throw UsageError("--arch: '" + arch + "' is not of the form sm_90 or sm_90a");
  }
  return static_cast<unsigned>(std::stoul(number));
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

    app.option_defaults()->group("Inspection (on standard error)");
    app.add_flag("--remarks", options.passOptions.remarks, "Say what was rewritten, and what nearly was and why not");
    app.add_flag("--stats", settings_.statistics, "Count the rewrites of each kind");
    app.add_flag("--time-passes", options.timePasses, "Time each pass");
    app.add_flag("--print-after-all", settings_.printAfterAll, "Print a function after each pass that changes it");
    app.add_flag("--verify-each", options.verifyEach, "Check the IR after each pass");
    app.option_defaults()->group("OPTIONS");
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
    if (!settings_.arch.empty()) options.passOptions.arch = archNumber(settings_.arch);
    if (options.jobs == 0) options.jobs = std::thread::hardware_concurrency();
    return settings_;
  }

 private:
  Settings settings_;
  int level_ = 3;
  std::vector<std::string> chosen_;
  std::vector<std::string> skipped_;
};

}  // namespace

CommandLine parseCommandLine(std::vector<std::string> arguments) {
  CommandLine line;
  CLI::App app("Optimizes PTX, between a compiler and ptxas.", "ptx-opt");
  app.set_version_flag("--version", "ptx-opt " PTX_OPT_VERSION);
  app.add_option("input", line.inputs, "The PTX file (default: standard input)")->type_name("");
  app.add_option("-o,--output", line.output, "Where to write; may be the input (default: standard output)")
      ->type_name("FILE");
  app.add_flag_callback("--print-passes", [&] { line.reply = passList(); }, "List the passes");
  SettingsParser settings(app);
  try {
    std::ranges::reverse(arguments);
    app.parse(arguments);
  } catch (const CLI::CallForHelp&) {
    return {.reply = app.help()};
  } catch (const CLI::CallForVersion&) {
    return {.reply = app.version() + "\n"};
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }
  line.settings = settings.finish();
  if (line.inputs.empty()) line.inputs.emplace_back("-");
  if (line.inputs.size() > 1) throw UsageError("there is more than one input");
  return line;
}

}  // namespace ptxopt::driver
