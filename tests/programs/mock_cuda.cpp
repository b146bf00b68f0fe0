// A stand-in for the CUDA driver, to test the GPU runner with. It interprets PTX, refuses accesses outside its
// buffers, and its clock counts a kernel's instructions.
#include <algorithm>
#include <cstring>
#include <map>

#include "grammar/reader.h"
#include "ir/interpreter.h"

namespace {

using namespace ptxopt;

// These are the driver's numbers.
constexpr int kSuccess = 0;
constexpr int kInvalidValue = 1;
constexpr int kInvalidImage = 200;
constexpr int kIllegalAddress = 700;

struct Device {
  // Empty unless one buffer holds all of it.
  std::span<uint8_t> bytesAt(uint64_t address, size_t size) {
    auto buffer = buffers.upper_bound(address);
    if (buffer == buffers.begin()) return {};
    --buffer;
    const uint64_t offset = address - buffer->first;
    return offset + size <= buffer->second.size() ? std::span(buffer->second).subspan(offset, size)
                                                  : std::span<uint8_t>();
  }

  std::map<uint64_t, ir::Bytes> buffers;
  uint64_t allocations = 0;
  double clock = 0;
};

Device& device() {
  static Device only;
  return only;
}

template <typename Use>
int useBytes(uint64_t address, size_t size, Use use) {
  const std::span<uint8_t> bytes = device().bytesAt(address, size);
  if (bytes.empty()) return kInvalidValue;
  use(bytes);
  return kSuccess;
}

template <typename Value>
int answer(Value* result, Value value) {
  *result = value;
  return kSuccess;
}

int runThread(ir::Interpreter& interpreter, const ir::Layout& layout, const ir::Function& kernel, ir::Launch launch) {
  bool strays = false;
  launch.memory = [&](uint64_t address, uint64_t, std::span<uint8_t, ir::kPageBytes> page) {
    if (layout.near(address) != nullptr) return;
    strays |= useBytes(address, page.size(), [&](auto bytes) { std::ranges::copy(bytes, page.begin()); }) != kSuccess;
  };
  const ir::Trace trace = interpreter.run(kernel, launch);
  for (const ir::Event& event : trace.events) {
    useBytes(event.address, event.bytes.size(),
             [&](auto bytes) { std::ranges::transform(event.bytes, bytes.begin(), &ir::MarkedByte::value); });
  }
  device().clock += static_cast<double>(std::ranges::count_if(kernel.body, &ir::Statement::isInstruction));
  return strays || trace.ending != ir::Trace::Ending::Returned ? kIllegalAddress : kSuccess;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, cppcoreguidelines-owning-memory)
#pragma GCC visibility push(default)
extern "C" {

int cuInit(unsigned /*flags*/) { return kSuccess; }
int cuGetErrorName(int /*status*/, const char** name) { return answer(name, "an error of the mock"); }
int cuDeviceGet(int* result, int ordinal) { return answer(result, ordinal); }
int cuDeviceGetAttribute(int* result, int /*attribute*/, int /*device*/) { return answer(result, 1); }
int cuDevicePrimaryCtxRetain(void** context, int /*device*/) { return answer<void*>(context, &device()); }
int cuCtxSetCurrent(void* context) { return context == &device() ? kSuccess : kInvalidValue; }

int cuDeviceGetName(char* name, int size, int /*device*/) {
  std::strncpy(name, "Mock", static_cast<size_t>(size));
  return kSuccess;
}

int cuModuleLoadData(void** module, const void* image) {
  try {
    return answer<void*>(module, grammar::read(static_cast<const char*>(image)).release());
  } catch (const grammar::ReadError&) {
    return kInvalidImage;
  }
}

// The handle of a module also stands for its last function.
int cuModuleGetFunction(void** function, void* module, const char* name) {
  return static_cast<ir::Module*>(module)->functions.back().name == name ? answer(function, module) : kInvalidValue;
}

int cuModuleUnload(void* module) {
  delete static_cast<ir::Module*>(module);
  return kSuccess;
}

int cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, void* /*function*/, int /*size*/, size_t /*shared*/) {
  return answer(blocks, 1);
}

int cuMemAlloc_v2(uint64_t* address, size_t size) {
  *address = ++device().allocations << 40;
  device().buffers[*address].resize(size);
  return kSuccess;
}

int cuMemFree_v2(uint64_t address) { return device().buffers.erase(address) == 1 ? kSuccess : kInvalidValue; }

int cuMemsetD8_v2(uint64_t address, uint8_t value, size_t size) {
  return useBytes(address, size, [&](auto bytes) { std::ranges::fill(bytes, value); });
}

int cuMemcpyHtoD_v2(uint64_t address, const void* source, size_t size) {
  return useBytes(address, size, [&](auto bytes) { std::memcpy(bytes.data(), source, size); });
}

int cuMemcpyDtoH_v2(void* destination, uint64_t address, size_t size) {
  return useBytes(address, size, [&](auto bytes) { std::memcpy(destination, bytes.data(), size); });
}

int cuEventCreate(void** event, unsigned /*flags*/) { return answer<void*>(event, new double()); }
int cuEventRecord(void* event, void* /*stream*/) { return answer(static_cast<double*>(event), device().clock); }
int cuEventSynchronize(void* /*event*/) { return kSuccess; }

int cuEventElapsedTime(float* time, void* start, void* end) {
  return answer(time, static_cast<float>(*static_cast<double*>(end) - *static_cast<double*>(start)));
}

int cuEventDestroy_v2(void* event) {
  delete static_cast<double*>(event);
  return kSuccess;
}

int cuLaunchKernel(void* function, unsigned blocks, unsigned /*gridY*/, unsigned /*gridZ*/, unsigned threads,
                   unsigned /*blockY*/, unsigned /*blockZ*/, unsigned /*shared*/, void* /*stream*/, void** arguments,
                   void** /*extra*/) {
  const ir::Module& module = *static_cast<ir::Module*>(function);
  const ir::Function& kernel = module.functions.back();
  const ir::Layout layout({&module});
  ir::Interpreter interpreter(module, layout);
  ir::Launch launch{.blockSize = {threads, 1, 1}, .gridSize = {blocks, 1, 1}};
  for (const ir::Variable* parameter : kernel.parameters) {
    const auto* bytes = static_cast<const uint8_t*>(*arguments++);
    launch.arguments.emplace_back(bytes, bytes + parameter->size);
  }
  for (unsigned index = 0; index < blocks * threads; ++index) {
    launch.thread[0] = index % threads;
    launch.block[0] = index / threads;
    if (const int status = runThread(interpreter, layout, kernel, launch)) return status;
  }
  return kSuccess;
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming, cppcoreguidelines-owning-memory)
