// Kernels of the form `k(out, in, rounds)`, where each thread reads one record of `in` and writes one of `out`.
#pragma once

#include <memory>

#include "driver/equivalence/patterns.h"
#include "ir/interpreter.h"

namespace ptxopt::tests {

constexpr size_t kRecordBytes = ir::kPageBytes;
using Record = std::array<uint8_t, kRecordBytes>;

// Random or boundary data.
Record makeRecord(uint64_t seed, const equivalence::Hints& hints);

// The first kernel of a module, in the interpreter.
class RecordKernel {
 public:
  // Throws std::invalid_argument if there is none.
  explicit RecordKernel(const std::string& ptx);

  [[nodiscard]] const ir::Function& function() const { return function_; }
  [[nodiscard]] const equivalence::Hints& hints() const { return hints_; }
  // Runs thread 0. Returns what went wrong, which includes any access beyond its records and private memory.
  std::string run(Record& out, const Record& in, uint32_t rounds);

 private:
  std::unique_ptr<ir::Module> module_;
  const ir::Function& function_;
  equivalence::Hints hints_;
  ir::Layout layout_{module_.get()};
  ir::Interpreter interpreter_{*module_, layout_};
};

}  // namespace ptxopt::tests
