#include "driver/job.h"

#include <spdlog/fmt/fmt.h>

#include "driver/messages.h"
#include "driver/toolkit.h"

namespace ptxopt::driver {
namespace {

Ptxas ptxasFor(const Settings& settings) {
  const auto program = settings.ptxas.empty() ? findPtxas() : std::filesystem::path(settings.ptxas);
  if (!program) throw AssemblyError("ptxas was not found; name it with --ptxas");
  const auto disassembler = findDisassembler(*program);
  if (!disassembler) throw AssemblyError("nvdisasm was not found, neither beside ptxas nor in PATH");
  Ptxas ptxas{.program = *program, .disassembler = *disassembler, .arguments = settings.ptxasArguments};
  if (!settings.arch.empty()) ptxas.arguments.insert(ptxas.arguments.begin(), "-arch=" + settings.arch);
  return ptxas;
}

// Fills in the report's sizes too.
Result optimizeAndAssemble(const std::string& text, const Settings& settings, Outcome& outcome) {
  std::optional<Result> result;
  try {
    Gauge gauge(ptxasFor(settings), text);
    result = settings.measure ? optimizeMeasured(text, settings.options, gauge) : optimize(text, settings.options);
    outcome.report.after = gauge.sizesOf(result->text);
    outcome.report.before = gauge.before();
  } catch (const AssemblyError& error) {
    if (settings.measure) throw;
    outcome.diagnostics =
        fmt::format("{}: note: SASS is not counted: {}\n", printable(outcome.report.name), error.what());
  }
  return result ? std::move(*result) : optimize(text, settings.options);
}

}  // namespace

Outcome runJob(const std::string& name, std::string text, const Settings& settings) {
  Outcome outcome{.report = {.name = name}};
  const bool assembles = settings.measure || settings.report != ReportFormat::None;
  Result result =
      assembles ? optimizeAndAssemble(text, settings, outcome) : optimize(std::move(text), settings.options);
  outcome.diagnostics += formatRemarks(name, result);
  if (settings.statistics) outcome.diagnostics += formatStatistics(result);
  if (settings.options.timePasses) outcome.diagnostics += formatTimes(result);
  outcome.text = std::move(result.text);
  outcome.report.functions = std::move(result.functions);
  return outcome;
}

}  // namespace ptxopt::driver
