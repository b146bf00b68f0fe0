#include "driver/pass_table.h"

#include <array>

#include "passes/cleanup/cleanup.h"

namespace ptxopt::driver {

std::span<const PassInfo> allPasses() {
  static constexpr auto kPasses = std::to_array<PassInfo>({
      {.name = "dead-code", .summary = "delete instructions whose results are not used", .run = passes::removeDeadCode},
  });
  return kPasses;
}

}  // namespace ptxopt::driver
