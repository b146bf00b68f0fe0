#include "driver/optimize.h"

#include <algorithm>
#include <utility>

#include "grammar/reader.h"
#include "ir/printer.h"

namespace ptxopt::driver {
namespace {

std::vector<Remark> locatedRemarks(const ir::Module& module, const ir::Function& function,
                                   std::vector<passes::Remark> remarks, grammar::Locator& locator) {
  if (module.target.debug) {
    remarks.push_back({.offset = function.bodySource.begin, .message = "left alone: the module is marked debug"});
  } else if (!function.understood) {
    remarks.push_back({.offset = function.bodySource.begin,
                       .message = "left alone: its control flow or one of its directives is not understood"});
  }
  std::ranges::stable_sort(remarks, {}, &passes::Remark::offset);
  std::vector<Remark> located;
  located.reserve(remarks.size());
  for (passes::Remark& remark : remarks) {
    located.push_back({.applied = remark.applied,
                       .location = locator.locate(function, remark.offset),
                       .message = std::move(remark.message)});
  }
  return located;
}

void releaseBody(ir::Function& function) {
  const auto release = [](auto&... vectors) { (std::exchange(vectors, {}), ...); };
  release(function.body, function.registers, function.declarations, function.symbols, function.erased);
}

}  // namespace

Counts Result::counts() const {
  Counts sum;
  for (const FunctionResult& function : functions) {
    for (const auto& [name, amount] : function.counts) sum[name] += amount;
  }
  return sum;
}

Result optimize(std::string text, const Options& options) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = Clock::now();
  const std::unique_ptr<ir::Module> module = grammar::read(std::move(text));
  const Clock::time_point read = Clock::now();
  // Each function is printed while it is in the cache, and its memory then serves the others and the output.
  std::vector<std::string> texts(module->functions.size());
  PipelineResult pipeline = runPipeline(*module, options, [&](size_t index) {
    ir::Function& function = module->functions[index];
    if (function.changed) texts[index] = ir::print(*module, function);
    if (!options.passOptions.remarks) releaseBody(function);
  });
  const Clock::time_point optimized = Clock::now();
  Result result{.text = ir::print(*module, texts), .times = std::move(pipeline.times)};
  if (options.timePasses) {
    result.times["read"] = read - start;
    result.times["print"] += Clock::now() - optimized;
  }

  result.functions.reserve(module->functions.size());
  grammar::Locator locator(*module);
  for (size_t index = 0; index < module->functions.size(); ++index) {
    const ir::Function& function = module->functions[index];
    passes::Findings& findings = pipeline.findings[index];
    if (!function.hasBody()) continue;
    result.functions.push_back({.name = std::string(function.name),
                                .isKernel = function.isKernel,
                                .changed = function.changed,
                                .counts = std::move(findings.counts)});
    if (options.passOptions.remarks) {
      result.functions.back().remarks = locatedRemarks(*module, function, std::move(findings.remarks), locator);
    }
  }
  return result;
}

}  // namespace ptxopt::driver
