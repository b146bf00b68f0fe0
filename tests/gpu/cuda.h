// The little of the CUDA driver API that the runner needs. It is loaded at run time, so the build needs no GPU.
#pragma once

#include <memory>
#include <span>
#include <stdexcept>
#include <string>

namespace ptxopt::tests {

// There is no driver, or it has no device.
struct NoGpu : std::runtime_error {
  using runtime_error::runtime_error;
};

// The first device. A failed call throws std::runtime_error. Buffers and kernels must not outlive it.
class Gpu {
 public:
  static constexpr unsigned kBlockSize = 128;

  struct Buffer {
    uint64_t address = 0;
    std::shared_ptr<void> owner;
  };
  struct Kernel {
    void* function = nullptr;
    std::shared_ptr<void> module;
  };

  explicit Gpu(const std::string& library);

  [[nodiscard]] std::string name() const;
  // `image` is a cubin or PTX.
  [[nodiscard]] Kernel load(const std::string& image, const std::string& entry) const;
  // How many of its blocks the device runs at once.
  [[nodiscard]] unsigned residentBlocks(const Kernel& kernel) const;

  [[nodiscard]] Buffer allocate(size_t size) const;
  void clear(const Buffer& buffer, size_t size) const;
  void upload(const Buffer& buffer, std::span<const uint8_t> bytes) const;
  void download(std::span<uint8_t> bytes, const Buffer& buffer) const;

  // Waits for the kernel, and returns the milliseconds that it took.
  float launch(const Kernel& kernel, unsigned blocks, const Buffer& out, const Buffer& in, uint32_t rounds) const;

 private:
  // Returns the CUresult. The arguments must have exactly the types that cuda.h declares, with void* for handles.
  template <typename... Arguments>
  int tryCall(const char* function, Arguments... arguments) const;
  template <typename... Arguments>
  void call(const char* function, Arguments... arguments) const;
  [[nodiscard]] std::string describe(const char* function, int status) const;
  [[nodiscard]] std::shared_ptr<void> makeEvent() const;

  void* library_;  // Never closed, since the driver keeps threads.
  int device_ = 0;
};

}  // namespace ptxopt::tests
