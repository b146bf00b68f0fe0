// Runs other programs, with no shell in between.
#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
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

// Does the work in a child process, so that a crash ends only that. Throws std::runtime_error if the
// work throws or crashes. For programs with one thread.
void runIsolated(const std::function<void()>& work);

bool isProgram(const std::filesystem::path& path);

// The entries of an environment variable such as PATH.
std::vector<std::filesystem::path> pathsIn(const char* variable);

// An environment variable; empty if it is not set.
std::string environmentVariable(const char* name);

}  // namespace ptxopt::driver
