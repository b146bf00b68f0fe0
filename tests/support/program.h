// How the programs under tests/ end.
#pragma once

#include <spdlog/fmt/fmt.h>

#include <exception>

namespace ptxopt::tests {

// Returns the status that `run()` does, or reports its exception and returns 2.
int statusOf(std::string_view program, auto run) {
  try {
    return run();
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}: error: {}\n", program, error.what());
    return 2;
  }
}

}  // namespace ptxopt::tests
