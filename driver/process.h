// Runs other programs, with no shell in between.
#pragma once

#include <chrono>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace ptxopt::driver {

struct ProcessResult {
  int status = 0;  // 128 plus the signal's number if one ended it.
  std::string out;
  std::string err;
  std::chrono::duration<double> cpuTime{};  // With that of the programs that it ran.
  size_t peakBytes = 0;                     // Resident memory. Never less than the caller's, which the kernel counts.
};

// The first argument names the program, which is looked up in PATH. Throws std::system_error if it cannot be started.
ProcessResult runProcess(const std::vector<std::string>& arguments, std::string_view input = {});

// Becomes that program. Returns only by throwing.
[[noreturn]] void replaceProcess(const std::vector<std::string>& arguments);

// The programs of that name in PATH, in order.
std::vector<std::filesystem::path> findInPath(std::string_view name);

// An environment variable; empty if it is not set.
std::string environmentVariable(const char* name);

}  // namespace ptxopt::driver
