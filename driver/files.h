// Reading and writing whole files. Failures throw std::system_error.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace ptxopt::driver {

// The name that stands for standard input or output.
constexpr std::string_view kStandardStream = "-";

bool isStandardOutput(const std::filesystem::path& path);

// Owns a file descriptor.
class Descriptor {
 public:
  // Takes the result of a system call, and throws with `what` if that failed.
  Descriptor(int number, const std::string& what);
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  [[nodiscard]] int number() const { return number_; }

 private:
  int number_;
};

// Reads to the end, or until it has more than `limit` bytes.
std::string readAll(int descriptor, const std::string& name, size_t limit = SIZE_MAX);
void writeAll(int descriptor, std::string_view bytes, const std::string& name);

std::string readFile(const std::filesystem::path& path, size_t limit = SIZE_MAX);
// A regular file is replaced in one step, so that it holds either its old bytes or all the new ones. It keeps its
// permissions, and a symbolic link is followed.
void writeFile(const std::filesystem::path& path, std::string_view bytes);

// A new private folder, removed with its contents.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::string operator/(const std::filesystem::path& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

}  // namespace ptxopt::driver
