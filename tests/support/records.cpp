#include "tests/support/records.h"

#include <algorithm>
#include <cstring>

#include "driver/equivalence/inputs.h"
#include "grammar/reader.h"

namespace ptxopt::tests {
namespace {

constexpr uint64_t kIn = uint64_t{1} << 40;
constexpr uint64_t kOut = uint64_t{2} << 40;

const ir::Function& firstKernel(const ir::Module& module) {
  const auto kernel = std::ranges::find_if(module.functions, &ir::Function::isKernel);
  if (kernel == module.functions.end()) throw std::invalid_argument("the module has no kernel");
  return *kernel;
}

ir::Bytes bytesOf(auto value) {
  ir::Bytes bytes(sizeof value);
  std::memcpy(bytes.data(), &value, sizeof value);
  return bytes;
}

}  // namespace

Record makeRecord(uint64_t seed, const equivalence::Hints& hints) {
  Record record{};
  equivalence::fillPattern(record, seed, ir::mix(seed, 0), hints);
  return record;
}

RecordKernel::RecordKernel(const std::string& ptx)
    : module_(grammar::read(ptx)), function_(firstKernel(*module_)), hints_(equivalence::hintsFrom(function_)) {}

std::string RecordKernel::run(Record& out, const Record& in, uint32_t rounds) {
  bool strays = false;
  ir::Launch launch{.arguments = {bytesOf(kOut), bytesOf(kIn), bytesOf(rounds)}};
  launch.memory = [&](uint64_t address, uint64_t, std::span<uint8_t, ir::kPageBytes> page) {
    if (address == kIn || address == kOut) {
      std::ranges::copy(address == kIn ? in : out, page.begin());
    } else if (layout_.near(address) == nullptr) {
      strays = true;
    }
  };
  if (function_.parameters.size() == 2) launch.arguments.pop_back();
  const auto sizeOf = [](const ir::Variable* parameter) { return parameter->size; };
  if (!std::ranges::equal(function_.parameters, launch.arguments, {}, sizeOf, &ir::Bytes::size)) {
    return "it has other parameters";
  }

  const ir::Trace trace = interpreter_.run(function_, launch);
  if (trace.ending != ir::Trace::Ending::Returned) return trace.problem;
  for (const ir::Event& event : trace.events) {
    // Strong accesses and fences mean nothing to a thread that is alone with its records.
    if (event.kind != ir::Event::Kind::Store && (event.address != 0 || event.instruction.starts_with("membar"))) {
      continue;
    }
    if (event.address - kOut >= kRecordBytes) return "it has an effect outside its record";
    std::ranges::transform(event.bytes, &out.at(event.address - kOut), &ir::MarkedByte::value);
  }
  return strays ? "it reads outside its record" : "";
}

}  // namespace ptxopt::tests
