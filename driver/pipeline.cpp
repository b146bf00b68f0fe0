#include "driver/pipeline.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <mutex>
#include <optional>
#include <utility>

#include "ir/printer.h"
#include "ir/verifier.h"

namespace ptxopt::driver {
namespace {

using Clock = std::chrono::steady_clock;

void merge(passes::Findings& into, passes::Findings from) {
  for (const auto& [name, amount] : from.counts) into.counts[name] += amount;
  std::ranges::move(from.remarks, std::back_inserter(into.remarks));
}

void timed(std::string_view name, const Options& options, PassTimes& times, const auto& work) {
  const Clock::time_point start = options.timePasses ? Clock::now() : Clock::time_point();
  work();
  if (options.timePasses) times[name] += Clock::now() - start;
}

class FunctionPipeline {
 public:
  FunctionPipeline(ir::Module& module, ir::Function& function, const Options& options, PassTimes& times)
      : module_(module),
        function_(function),
        options_(options),
        times_(times),
        runner_(module, function, options.passOptions, latest_) {
    if (options.verifyEach) verifier_.emplace(module, function);
  }

  passes::Findings run() {
    passes::Findings all;
    // What each pass had to say when it ran on the function as it is now, and changed nothing.
    std::vector<std::pair<passes::Pass, passes::Findings>> settled;
    bool changed = true;
    for (unsigned round = 0; changed && round < kMaxRounds; ++round) {
      changed = false;
      for (const PassInfo& pass : options_.passes) {
        if (options_.skips && options_.skips(function_.name, pass.name)) continue;
        if (std::ranges::any_of(settled, [&](const auto& entry) { return entry.first == pass.run; })) continue;
        if (verifier_ ? runVerified(pass, *verifier_) : runTimed(pass)) {
          changed = true;
          settled.clear();
          // A later run will report again what is still missed.
          std::erase_if(latest_.remarks, [](const passes::Remark& remark) { return !remark.applied; });
          merge(all, std::exchange(latest_, {}));
          if (options_.afterPass) options_.afterPass(pass.name, function_.name, ir::print(module_, function_));
        } else {
          settled.emplace_back(pass.run, std::exchange(latest_, {}));
        }
      }
    }
    for (auto& [pass, findings] : settled) merge(all, std::move(findings));
    if (changed) all.counts["pipeline.unsettled"] = 1;
    return all;
  }

 private:
  bool runTimed(const PassInfo& pass) {
    bool changed = false;
    timed(pass.name, options_, times_, [&] { changed = runner_.run(pass.run); });
    return changed;
  }

  bool runVerified(const PassInfo& pass, const ir::Verifier& verifier) {
    const std::string before = ir::print(module_, function_);
    const bool changed = runTimed(pass);
    std::string fault = verifier.findFault();
    if (fault.empty() && !changed && ir::print(module_, function_) != before) fault = "a change was not reported";
    if (!fault.empty()) throw std::logic_error(fmt::format("after {} on {}: {}", pass.name, function_.name, fault));
    return changed;
  }

  ir::Module& module_;
  ir::Function& function_;
  const Options& options_;
  PassTimes& times_;
  passes::Findings latest_;
  passes::PassRunner runner_;
  std::optional<ir::Verifier> verifier_;
};

// Starting a thread costs about as much as optimizing a few hundred bytes.
size_t threadsFor(const ir::Module& module, const Options& options) {
  constexpr size_t kBytesPerThread = 16384;
  if (options.afterPass) return 1;
  return std::min({size_t{options.jobs}, module.functions.size(), module.source.size() / kBytesPerThread});
}

}  // namespace

PipelineResult runPipeline(ir::Module& module, const Options& options, const std::function<void(size_t)>& print) {
  const size_t total = module.functions.size();
  PipelineResult result{.findings = std::vector<passes::Findings>(total)};
  if (module.target.debug || options.passes.empty()) return result;
  Options resolved = options;
  if (resolved.passOptions.arch == 0) resolved.passOptions.arch = module.target.sm;

  std::atomic<size_t> next = 0;
  std::mutex mutex;
  size_t done = 0;
  const auto work = [&] {
    for (size_t index = next++; index < total; index = next++) {
      ir::Function& function = module.functions[index];
      PassTimes times;
      if (function.hasBody() && function.understood) {
        result.findings[index] = FunctionPipeline(module, function, resolved, times).run();
        if (print) timed("print", options, times, [&] { print(index); });
      }
      const std::scoped_lock lock(mutex);
      for (const auto& [name, time] : times) result.times[name] += time;
      if (options.progress) options.progress(++done, total);
    }
  };
  std::vector<std::future<void>> helpers;
  for (size_t thread = 1; thread < threadsFor(module, options); ++thread) helpers.push_back(std::async(work));
  work();
  for (std::future<void>& helper : helpers) helper.get();
  return result;
}

}  // namespace ptxopt::driver
