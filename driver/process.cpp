#include "driver/process.h"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <ranges>
#include <system_error>

#include "driver/files.h"

namespace ptxopt::driver {
namespace {

// Stands in for a standard stream. Unlike a pipe it never fills up, so nobody has to read while the child runs.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view contents = {}) {
    writeAll(number(), contents, kName);
    lseek(number(), 0, SEEK_SET);
  }

  [[nodiscard]] int number() const { return descriptor_.number(); }
  [[nodiscard]] std::string contents() const {
    lseek(number(), 0, SEEK_SET);
    return readAll(number(), kName);
  }

 private:
  static constexpr const char* kName = "a program's stream";
  Descriptor descriptor_{memfd_create("ptx-opt", MFD_CLOEXEC), "cannot create a file in memory"};
};

std::vector<char*> pointersTo(std::vector<std::string>& arguments) {
  std::vector<char*> pointers(arguments.size() + 1);
  std::ranges::transform(arguments, pointers.begin(), [](std::string& argument) { return argument.data(); });
  return pointers;
}

std::chrono::duration<double> toDuration(timeval time) {
  return std::chrono::seconds(time.tv_sec) + std::chrono::microseconds(time.tv_usec);
}

ProcessResult waitFor(pid_t child) {
  int status = 0;
  rusage usage{};
  if (TEMP_FAILURE_RETRY(wait4(child, &status, 0, &usage)) < 0) {
    throw std::system_error(errno, std::generic_category(), "cannot wait for a process");
  }
  return {.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          .cpuTime = toDuration(usage.ru_utime) + toDuration(usage.ru_stime),
          .peakBytes = static_cast<size_t>(usage.ru_maxrss) * 1024};
}

// No exception may leave a child process for its parent's code.
int statusOf(const std::function<void()>& work, const MemoryFile& failure) noexcept {
  try {
    work();
    return 0;
  } catch (const std::exception& error) {
    writeAll(failure.number(), error.what(), "an error message");
    return 1;
  }
}

}  // namespace

ProcessResult runProcess(const std::vector<std::string>& arguments, std::string_view input) {
  const MemoryFile in(input);
  const MemoryFile out;
  const MemoryFile err;
  std::vector<std::string> words = arguments;
  const std::vector<char*> argv = pointersTo(words);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, in.number(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, out.number(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, err.number(), STDERR_FILENO);
  pid_t child = 0;
  const int error = posix_spawnp(&child, arguments.at(0).c_str(), &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot run " + arguments[0]);

  ProcessResult result = waitFor(child);
  result.out = out.contents();
  result.err = err.contents();
  return result;
}

void replaceProcess(const std::vector<std::string>& arguments) {
  std::vector<std::string> words = arguments;
  execvp(arguments.at(0).c_str(), pointersTo(words).data());
  throw std::system_error(errno, std::generic_category(), "cannot run " + arguments[0]);
}

void runIsolated(const std::function<void()>& work) {
  const MemoryFile failure;
  const pid_t child = fork();
  if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
  if (child == 0) _exit(statusOf(work, failure));
  const int status = waitFor(child).status;
  if (status == 0) return;
  throw std::runtime_error(status == 1 ? failure.contents() : "the work ended with status " + std::to_string(status));
}

bool isProgram(const std::filesystem::path& path) { return access(path.c_str(), X_OK) == 0 && is_regular_file(path); }

std::vector<std::filesystem::path> pathsIn(const char* variable) {
  std::vector<std::filesystem::path> paths;
  const std::string entries = environmentVariable(variable);
  for (const auto entry : entries | std::views::split(':')) {
    if (!entry.empty()) paths.emplace_back(entry.begin(), entry.end());
  }
  return paths;
}

std::string environmentVariable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace ptxopt::driver
