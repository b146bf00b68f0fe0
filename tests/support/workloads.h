// The kernels under tests/workloads. All have the form that kernel.h there describes.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "driver/pipeline.h"

namespace ptxopt::tests {

// FOLDER/NAME.c, with a FOLDER/NAME.COMPILER.ptx from each compiler.
struct Workload {
  [[nodiscard]] std::string label() const { return folder + '/' + name; }

  std::string folder;
  std::string name;
  std::filesystem::path source;
  std::vector<std::filesystem::path> files;
};

std::vector<Workload> allWorkloads();
std::string compilerOf(const std::filesystem::path& file);

// idioms/NAME/: a compiler's output in in.ptx, and an edit of it in best.ptx.
struct Idiom {
  std::string name;
  std::filesystem::path folder;
  driver::Options options;  // From a file of that name, if the edit relies on some.
};

std::vector<Idiom> allIdioms();

// A kernel's C source, compiled by clang and loaded into this process.
class HostKernel {
 public:
  explicit HostKernel(const std::filesystem::path& source);

  void operator()(uint8_t* out, const uint8_t* in, uint32_t rounds) const { entry_(out, in, rounds); }

 private:
  std::shared_ptr<void> library_;
  void (*entry_)(uint8_t*, const uint8_t*, uint32_t) = nullptr;
};

// Interprets the kernel `k` on random and boundary records. Returns the first disagreement, or an empty string.
// `prepare` may change each input record first.
std::string disagreementWithHost(const std::string& ptx, const HostKernel& host, unsigned records,
                                 const std::function<void(std::span<uint8_t>)>& prepare = {});

}  // namespace ptxopt::tests
