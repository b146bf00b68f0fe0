// The passes, in the order in which they run by default.
#pragma once

#include <span>
#include <string_view>

#include "passes/pass.h"

namespace ptxopt::driver {

struct PassInfo {
  std::string_view name;
  std::string_view summary;
  passes::Pass run;
};

std::span<const PassInfo> allPasses();

}  // namespace ptxopt::driver
