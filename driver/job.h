// All that the settings ask to be done for one module. The programs and the library share it.
#pragma once

#include <string>

#include "driver/measure.h"
#include "driver/settings.h"

namespace ptxopt::driver {

// For --report.
struct ModuleReport {
  std::string name;
  std::vector<FunctionResult> functions;
  SassSizes before;  // Both are empty without ptxas.
  SassSizes after;
};

struct Outcome {
  std::string text;
  std::string diagnostics;  // Notes, remarks, statistics and times.
  ModuleReport report;
};

// `name` is what messages call the input. Throws grammar::ReadError and, under --measure, AssemblyError.
Outcome runJob(const std::string& name, std::string text, const Settings& settings);

}  // namespace ptxopt::driver
