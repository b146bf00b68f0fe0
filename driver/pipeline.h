// Runs passes over a module's functions.
#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "driver/pass_table.h"

namespace ptxopt::driver {

// Passes feed each other, so the list is repeated until none changes the function, but no more often than this.
constexpr unsigned kMaxRounds = 12;

struct Options {
  std::vector<PassInfo> passes{allPasses().begin(), allPasses().end()};
  passes::PassOptions passOptions;  // An `arch` of 0 stands for the module's target.
  unsigned jobs = 1;
  bool verifyEach = false;  // A pass that breaks a rule of the IR throws std::logic_error.
  bool timePasses = false;
  // If set, tells which passes a function goes without.
  std::function<bool(std::string_view function, std::string_view pass)> skips;
  // If set, is given a function's text after each pass that changed it. Functions then run one at a time.
  std::function<void(std::string_view pass, std::string_view function, std::string_view text)> afterPass;
  // If set, is called after each function, by one thread at a time.
  std::function<void(size_t done, size_t total)> progress;
};

using PassTimes = std::map<std::string_view, std::chrono::duration<double>>;

struct PipelineResult {
  std::vector<passes::Findings> findings;  // For each of the module's functions.
  PassTimes times;
};

// Leaves alone debug modules, and functions that are not understood. `print` is given each function's index when
// the passes are done with it, on the thread that ran them.
PipelineResult runPipeline(ir::Module& module, const Options& options, const std::function<void(size_t)>& print = {});

}  // namespace ptxopt::driver
