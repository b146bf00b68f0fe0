#include "driver/process.h"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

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

  int status = 0;
  rusage usage{};
  if (TEMP_FAILURE_RETRY(wait4(child, &status, 0, &usage)) < 0) {
    throw std::system_error(errno, std::generic_category(), "cannot wait for " + arguments[0]);
  }
  return {.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          .out = out.contents(),
          .err = err.contents(),
          .cpuTime = toDuration(usage.ru_utime) + toDuration(usage.ru_stime),
          .peakBytes = static_cast<size_t>(usage.ru_maxrss) * 1024};
}

void replaceProcess(const std::vector<std::string>& arguments) {
  std::vector<std::string> words = arguments;
  execvp(arguments.at(0).c_str(), pointersTo(words).data());
  throw std::system_error(errno, std::generic_category(), "cannot run " + arguments[0]);
}

std::vector<std::filesystem::path> findInPath(std::string_view name) {
  std::vector<std::filesystem::path> found;
  const std::string folders = environmentVariable("PATH");
  for (const auto folder : folders | std::views::split(':')) {
    const std::filesystem::path candidate = std::filesystem::path(folder.begin(), folder.end()) / name;
    if (access(candidate.c_str(), X_OK) == 0 && is_regular_file(candidate)) found.push_back(absolute(candidate));
  }
  return found;
}

std::string environmentVariable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace ptxopt::driver
