// The libFuzzer target: any bytes are either refused with a ReadError, or optimized into text that reads again.
#include <cstdint>
#include <cstdlib>

#include "driver/optimize.h"
#include "grammar/reader.h"
#include "ir/printer.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace ptxopt;
  const std::string text(data, data + size);
  try {
    const auto module = grammar::read(text);
    if (ir::print(*module) != module->source) std::abort();
  } catch (const grammar::ReadError&) {
    return 0;
  }
  grammar::read(driver::optimize(text).text);
  return 0;
}
