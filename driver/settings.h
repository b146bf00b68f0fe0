// What the user asked for. The programs and the library spell their options alike.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "driver/pipeline.h"

namespace ptxopt::driver {

struct UsageError : std::runtime_error {
  using runtime_error::runtime_error;
};

struct Settings {
  Options options;
  std::string arch;  // As ptxas spells it, such as "sm_90a". Empty for the module's target.
  bool printAfterAll = false;
  bool statistics = false;
};

struct CommandLine {
  Settings settings;
  std::vector<std::string> inputs;
  std::string output = "-";
  std::optional<std::string> reply;  // To --help and the like: print it and stop.
};

// Takes the arguments of ptx-opt, without the program's name. Throws UsageError.
CommandLine parseCommandLine(std::vector<std::string> arguments);

}  // namespace ptxopt::driver
