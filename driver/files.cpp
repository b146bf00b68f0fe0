#include "driver/files.h"

#include <fcntl.h>
#include <spdlog/fmt/fmt.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <random>
#include <system_error>

namespace ptxopt::driver {
namespace {

namespace fs = std::filesystem;

void check(bool succeeded, const std::string& what) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), what);
}

// Follows links even if the last one leads to a file that is yet to be made.
fs::path finalTarget(fs::path path) {
  while (fs::is_symlink(path)) path = path.parent_path() / fs::read_symlink(path);
  return path;
}

void replaceFile(const fs::path& path, std::string_view bytes, const fs::file_status& old) {
  const std::string what = "cannot write " + path.string();
  const fs::path target = fs::absolute(finalTarget(path));
  const fs::path draft = target.parent_path() / fmt::format(".ptx-opt-{}-{:08x}", getpid(), std::random_device()());
  check(!fs::exists(old) || access(target.c_str(), W_OK) == 0, what);
  const auto permissions = static_cast<mode_t>(fs::exists(old) ? old.permissions() : fs::perms{0666});
  // Where the file system allows it, the draft gets a name only when it is whole, so that a kill leaves no part of it.
  const bool canBeNamed = access("/proc/self/fd", F_OK) == 0;
  const int nameless =
      canBeNamed ? open(target.parent_path().c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, permissions) : -1;
  const Descriptor file(
      nameless >= 0 ? nameless : open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, permissions), what);
  try {
    if (fs::exists(old)) check(fchmod(file.number(), permissions) == 0, what);
    writeAll(file.number(), bytes, path);
    // Network file systems report a full disk only when a descriptor is closed.
    check(close(dup(file.number())) == 0, what);
    const std::string handle = fmt::format("/proc/self/fd/{}", nameless);
    check(nameless < 0 || linkat(AT_FDCWD, handle.c_str(), AT_FDCWD, draft.c_str(), AT_SYMLINK_FOLLOW) == 0, what);
    check(rename(draft.c_str(), target.c_str()) == 0, what);
  } catch (...) {
    unlink(draft.c_str());
    throw;
  }
}

}  // namespace

bool isStandardOutput(const fs::path& path) { return path == kStandardStream || path == "/dev/stdout"; }

Descriptor::Descriptor(int number, const std::string& what) : number_(number) { check(number >= 0, what); }

Descriptor::~Descriptor() { close(number_); }

std::string readAll(int descriptor, const std::string& name, size_t limit) {
  std::string bytes;
  struct stat status{};
  if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode)) {
    bytes.reserve(std::min(static_cast<size_t>(status.st_size), limit));
  }
  std::array<char, 65536> buffer;
  while (const ssize_t count = TEMP_FAILURE_RETRY(read(descriptor, buffer.data(), buffer.size()))) {
    check(count > 0, "cannot read " + name);
    bytes.append(buffer.data(), static_cast<size_t>(count));
    if (bytes.size() > limit) break;
  }
  return bytes;
}

void writeAll(int descriptor, std::string_view bytes, const std::string& name) {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(descriptor, bytes.data(), bytes.size()));
    check(count >= 0, "cannot write " + name);
    bytes.remove_prefix(static_cast<size_t>(count));
  }
}

std::string readFile(const fs::path& path, size_t limit) {
  if (path == kStandardStream) return readAll(STDIN_FILENO, "standard input", limit);
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC), "cannot read " + path.string());
  return readAll(file.number(), path, limit);
}

void writeFile(const fs::path& path, std::string_view bytes) {
  if (isStandardOutput(path)) {
    writeAll(STDOUT_FILENO, bytes, "standard output");
  } else if (const fs::file_status old = fs::status(path); !fs::exists(old) || fs::is_regular_file(old)) {
    replaceFile(path, bytes, old);
  } else {
    const Descriptor device(open(path.c_str(), O_WRONLY | O_CLOEXEC), "cannot write " + path.string());
    writeAll(device.number(), bytes, path);
  }
}

TemporaryFolder::TemporaryFolder() {
  std::string name = fs::absolute(fs::temp_directory_path()) / "ptx-opt-XXXXXX";
  check(mkdtemp(name.data()) != nullptr, "cannot create " + name);
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace ptxopt::driver
