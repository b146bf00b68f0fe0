#include "driver/measure.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <set>
#include <utility>

#include "grammar/reader.h"

namespace ptxopt::driver {
namespace {

constexpr unsigned kOldestGpu = 75;  // That ptxas 13 knows.

using PassNames = std::set<std::string_view>;

// The passes that a function goes without.
struct Choice {
  std::map<std::string, PassNames, std::less<>> skipped;
  PassNames skippedElsewhere;  // In functions that have no SASS of their own.
};

class Search {
 public:
  Search(const std::string& text, const Options& options, Gauge& gauge)
      : text_(text), options_(options), gauge_(gauge) {
    for (const PassInfo& pass : options.passes) all_.insert(pass.name);
  }

  Result run() {
    chooseForEachFunction();
    // A kernel's SASS also depends on the functions that it calls, so the combination has to be measured too.
    while (true) {
      Result result = optimizeWith(choice_);
      const std::vector<std::string> worse = worseThanInput(result);
      if (worse.empty()) return annotated(std::move(result));
      retreat(worse);
    }
  }

 private:
  [[nodiscard]] Result optimizeWith(const Choice& choice) const {
    Options options = options_;
    options.skips = [&](std::string_view function, std::string_view pass) {
      const auto own = choice.skipped.find(function);
      return (own == choice.skipped.end() ? choice.skippedElsewhere : own->second).contains(pass);
    };
    return optimize(text_, options);
  }

  // Nothing, if ptxas refuses the text.
  SassSizes sizesOf(const Result& result) {
    try {
      return gauge_.sizesOf(result.text);
    } catch (const AssemblyError&) {
      return {};
    }
  }

  std::vector<std::string> worseThanInput(const Result& result) {
    const SassSizes sizes = sizesOf(result);
    std::vector<std::string> worse;
    for (const auto& [name, before] : gauge_.before()) {
      if (!sizes.contains(name) || before.isBetterThan(sizes.at(name))) worse.push_back(name);
    }
    return worse;
  }

  // Each candidate costs a run of ptxas. So passes are left out, one at a time, only if all together did some harm.
  void chooseForEachFunction() {
    const Result full = optimizeWith({});
    if (worseThanInput(full).empty()) return;
    SassSizes best;
    const auto consider = [&](const SassSizes& sizes, const PassNames& skipped) {
      for (const auto& [name, size] : sizes) {
        if (best.contains(name) && !size.isBetterThan(best[name])) continue;
        best[name] = size;
        choice_.skipped[name] = skipped;
      }
    };
    consider(sizesOf(full), {});
    for (const std::string_view pass : all_) consider(sizesOf(optimizeWith({.skippedElsewhere = {pass}})), {pass});
    consider(gauge_.before(), all_);
  }

  // Each call gives up more, and the last one all.
  void retreat(const std::vector<std::string>& worse) {
    if (std::exchange(choice_.skippedElsewhere, all_) != all_) return;
    bool gaveUp = false;
    for (const std::string& name : worse) gaveUp |= std::exchange(choice_.skipped[name], all_) != all_;
    if (gaveUp) return;
    if (choice_.skipped.empty()) throw std::logic_error("the input is worse than itself");
    choice_.skipped.clear();
  }

  Result annotated(Result result) {
    for (FunctionResult& function : result.functions) {
      const auto own = choice_.skipped.find(function.name);
      if (own != choice_.skipped.end() && !own->second.empty()) {
        function.counts[own->second == all_ ? "measure.input-kept" : "measure.pass-skipped"] = 1;
      }
    }
    return result;
  }

  const std::string& text_;
  const Options& options_;
  Gauge& gauge_;
  PassNames all_;
  Choice choice_;
};

}  // namespace

Gauge::Gauge(Ptxas ptxas, const std::string& input) : ptxas_(std::move(ptxas)) {
  const std::unique_ptr<ir::Module> module = grammar::read(input);
  std::vector<std::string>& arguments = ptxas_.arguments;
  const auto namesGpu = [](const std::string& word) {
    return word.starts_with("-arch") || word.starts_with("--gpu-name");
  };
  if (std::ranges::none_of(arguments, namesGpu)) {
    arguments.push_back(fmt::format("-arch=sm_{}{}", std::max(module->target.sm, kOldestGpu), module->target.suffix));
  }
  try {
    before_ = &sizesOf(module->source);
    if (!before_->empty()) return;
  } catch (const AssemblyError& error) {
    if (std::string_view(error.what()).find("Unresolved extern") == std::string_view::npos) throw;
  }
  known_.clear();
  arguments.emplace_back("--compile-only");
  before_ = &sizesOf(module->source);
}

const SassSizes& Gauge::sizesOf(const std::string& text) {
  if (const auto found = known_.find(text); found != known_.end()) return found->second;
  SassSizes sizes;
  for (const SassFunction& function : ptxas_.sass(text)) {
    sizes[function.name] = {.instructions = function.size(),
                            .inLoops = function.sizeInLoops(),
                            .registers = function.registers,
                            .spillBytes = function.spillBytes};
  }
  return known_[text] = std::move(sizes);
}

Result optimizeMeasured(const std::string& text, const Options& options, Gauge& gauge) {
  return Search(text, options, gauge).run();
}

}  // namespace ptxopt::driver
