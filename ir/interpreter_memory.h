// The memory that one interpreted thread sees.
#pragma once

#include <bitset>
#include <map>
#include <stdexcept>

#include "ir/interpreter.h"

namespace ptxopt::ir {

// Ends a run early.
struct Stop : std::runtime_error {
  Stop(Trace::Ending how, const std::string& problem) : runtime_error(problem), ending(how) {}

  Trace::Ending ending;
};

// All addresses are generic.
class Memory {
 public:
  Memory(const Module& module, const Layout& layout, const MemorySource& source)
      : module_(module), layout_(layout), source_(source) {}

  // The bytes of an ld, ldu or st, which are marked as accessed. Throws Stop if the access is undefined.
  std::span<uint8_t> access(const Mnemonic& mnemonic, uint64_t address, size_t size);
  // These two are for the interpreter's own use, and are neither checked nor observed.
  Bytes read(uint64_t address, uint64_t size);
  void write(uint64_t address, std::span<const uint8_t> bytes);
  // The .local variable that holds the address, or null.
  [[nodiscard]] const Variable* localAt(uint64_t address) const;
  // Lists the stores since the last call, and lets other threads change memory.
  void endEpoch(std::vector<Event>& events);

 private:
  struct Page {
    std::array<uint8_t, kPageBytes> bytes{};
    std::bitset<kPageBytes> stored;
    std::bitset<kPageBytes> readOnly;  // Read by ld.global.nc or ldu.
    bool isVisible = true;             // To other threads.
    bool isStable = false;             // Other threads leave it alone.
  };

  [[nodiscard]] const Variable* declarationOf(const Layout::Placement* placement) const;
  void checkVariable(const Mnemonic& mnemonic, uint64_t address, size_t size) const;
  Page& pageAt(uint64_t address);

  const Module& module_;
  const Layout& layout_;
  const MemorySource& source_;
  std::map<uint64_t, Page> pages_;
  uint64_t epoch_ = 0;
};

}  // namespace ptxopt::ir
