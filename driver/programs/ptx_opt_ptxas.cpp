#include <spdlog/fmt/fmt.h>

#include "driver/messages.h"
#include "driver/shim/shim.h"

int main(int argc, char** argv) {
  try {
    return ptxopt::driver::runShim({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}", ptxopt::driver::formatError("ptx-opt-ptxas", error));
    return 1;
  }
}
