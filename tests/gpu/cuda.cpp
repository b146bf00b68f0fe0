#include "tests/gpu/cuda.h"

#include <dlfcn.h>
#include <spdlog/fmt/fmt.h>

#include <array>

namespace ptxopt::tests {
namespace {

constexpr int kMultiprocessorCount = 16;  // A CUdevice_attribute.
constexpr void* kNull = nullptr;          // Also the default stream.

}  // namespace

template <typename... Arguments>
int Gpu::tryCall(const char* function, Arguments... arguments) const {
  void* address = dlsym(library_, function);
  if (address == nullptr) throw std::runtime_error(fmt::format("the CUDA driver has no {}", function));
  return reinterpret_cast<int (*)(Arguments...)>(address)(arguments...);
}

template <typename... Arguments>
void Gpu::call(const char* function, Arguments... arguments) const {
  if (const int status = tryCall(function, arguments...)) throw std::runtime_error(describe(function, status));
}

std::string Gpu::describe(const char* function, int status) const {
  const char* name = nullptr;
  tryCall("cuGetErrorName", status, &name);
  return fmt::format("{} failed with {} ({})", function, name != nullptr ? name : "an unknown error", status);
}

Gpu::Gpu(const std::string& library) : library_(dlopen(library.c_str(), RTLD_NOW)) {
  if (library_ == nullptr) throw NoGpu(library + " cannot be loaded");
  if (const int status = tryCall("cuInit", 0U)) throw NoGpu(describe("cuInit", status));
  call("cuDeviceGet", &device_, 0);
  void* context = nullptr;
  call("cuDevicePrimaryCtxRetain", &context, device_);
  call("cuCtxSetCurrent", context);
}

std::string Gpu::name() const {
  std::array<char, 256> text{};
  call("cuDeviceGetName", text.data(), static_cast<int>(text.size() - 1), device_);
  return text.data();
}

Gpu::Kernel Gpu::load(const std::string& image, const std::string& entry) const {
  void* module = nullptr;
  call("cuModuleLoadData", &module, static_cast<const void*>(image.c_str()));
  Kernel kernel{.module = {module, [this](void* handle) { tryCall("cuModuleUnload", handle); }}};
  call("cuModuleGetFunction", &kernel.function, module, entry.c_str());
  return kernel;
}

unsigned Gpu::residentBlocks(const Kernel& kernel) const {
  int multiprocessors = 0;
  int blocks = 0;
  call("cuDeviceGetAttribute", &multiprocessors, kMultiprocessorCount, device_);
  call("cuOccupancyMaxActiveBlocksPerMultiprocessor", &blocks, kernel.function, int{kBlockSize}, size_t{0});
  return static_cast<unsigned>(multiprocessors * blocks);
}

Gpu::Buffer Gpu::allocate(size_t size) const {
  uint64_t address = 0;
  call("cuMemAlloc_v2", &address, size);
  return {.address = address, .owner = {kNull, [this, address](void*) { tryCall("cuMemFree_v2", address); }}};
}

void Gpu::clear(const Buffer& buffer, size_t size) const { call("cuMemsetD8_v2", buffer.address, uint8_t{0xa5}, size); }

void Gpu::upload(const Buffer& buffer, std::span<const uint8_t> bytes) const {
  call("cuMemcpyHtoD_v2", buffer.address, static_cast<const void*>(bytes.data()), bytes.size());
}

void Gpu::download(std::span<uint8_t> bytes, const Buffer& buffer) const {
  call("cuMemcpyDtoH_v2", static_cast<void*>(bytes.data()), buffer.address, bytes.size());
}

std::shared_ptr<void> Gpu::makeEvent() const {
  void* event = nullptr;
  call("cuEventCreate", &event, 0U);
  return {event, [this](void* handle) { tryCall("cuEventDestroy_v2", handle); }};
}

float Gpu::launch(const Kernel& kernel, unsigned blocks, const Buffer& out, const Buffer& in, uint32_t rounds) const {
  std::array addresses{out.address, in.address};
  std::array<void*, 3> arguments{&addresses.front(), &addresses.back(), &rounds};
  const auto start = makeEvent();
  const auto end = makeEvent();
  call("cuEventRecord", start.get(), kNull);
  call("cuLaunchKernel", kernel.function, blocks, 1U, 1U, kBlockSize, 1U, 1U, 0U, kNull, arguments.data(),
       static_cast<void**>(nullptr));
  call("cuEventRecord", end.get(), kNull);
  call("cuEventSynchronize", end.get());
  float milliseconds = 0;
  call("cuEventElapsedTime", &milliseconds, start.get(), end.get());
  return milliseconds;
}

}  // namespace ptxopt::tests
