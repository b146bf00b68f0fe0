// The whole job: PTX text in, PTX text out.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "driver/pipeline.h"
#include "grammar/locations.h"

namespace ptxopt::driver {

using Counts = std::map<std::string_view, uint64_t>;

struct Remark {
  bool applied = false;
  grammar::Location location;
  std::string message;
};

struct FunctionResult {
  std::string name;
  bool isKernel = false;
  bool changed = false;
  Counts counts;
  std::vector<Remark> remarks;  // In source order.
};

struct Result {
  // Summed over the functions.
  [[nodiscard]] Counts counts() const;

  std::string text;
  std::vector<FunctionResult> functions;  // Those with a body.
  PassTimes times;                        // With Options::timePasses; "read" and "print" are among them.
};

// Throws grammar::ReadError if the text is not PTX.
Result optimize(std::string text, const Options& options = {});

}  // namespace ptxopt::driver
