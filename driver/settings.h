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

enum class ReportFormat : uint8_t { None, Table, Json };

struct Settings {
  Options options;
  std::string arch;  // As ptxas spells it, such as "sm_90a". Empty for the module's target.
  bool statistics = false;
  bool measure = false;
  ReportFormat report = ReportFormat::None;
  std::string ptxas;  // Empty if it has to be found.
  std::vector<std::string> ptxasArguments;
};

struct CommandLine {
  Settings settings;
  std::vector<std::string> inputs;
  std::string output = "-";
  bool inPlace = false;
  bool printAfterAll = false;
  std::string shadowToolkit;  // The folder to make, in place of any other work.
  std::string cudaPath;
  std::optional<std::string> reply;  // To --help and the like: print it and stop.
};

struct ShimSettings {
  Settings settings;
  bool inPlace = false;
  bool strict = false;
};

// These take the arguments without the program's name, and throw UsageError.
CommandLine parseCommandLine(std::vector<std::string> arguments);
ShimSettings parseShimSettings(std::vector<std::string> arguments);
Settings parseSettings(std::vector<std::string> arguments);

// At white space, except within a word that stands in double quotes.
std::vector<std::string> splitWords(const std::string& text);

// 90 for "sm_90" and "sm_90a", and 0 for what has neither form.
unsigned archNumber(std::string_view arch);

const char* version();

}  // namespace ptxopt::driver
