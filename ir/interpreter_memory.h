// The memory that one interpreted thread sees.
#pragma once

#include <bitset>
#include <map>
#include <stdexcept>

#include "ir/hash.h"
#include "ir/interpreter.h"

namespace ptxopt::ir {

// Ends a run early.
struct Stop : std::runtime_error {
  Stop(Trace::Ending how, const std::string& problem) : runtime_error(problem), ending(how) {}

  Trace::Ending ending;
};

// What every register and every word of local memory holds before it is written.
inline MarkedBits unwritten(const Launch& launch) { return {.value = mix(launch.seed, 0), .undefined = ~Uint128{0}}; }

// All addresses are generic.
class Memory {
 public:
  Memory(const Module& module, const Layout& layout, const Launch& launch, bool isKernel)
      : module_(module), layout_(layout), launch_(launch), isKernel_(isKernel) {}

  // The bytes of an ld, ldu or st, which are marked as accessed. Throws Stop if the access is undefined.
  std::span<MarkedByte> access(const Mnemonic& mnemonic, uint64_t address, size_t size);
  // These two are for the interpreter's own use, and are neither checked nor observed.
  MarkedBytes read(uint64_t address, uint64_t size);
  void write(uint64_t address, std::span<const MarkedByte> bytes);
  // The .local variable that holds the address, or null.
  [[nodiscard]] const Variable* localAt(uint64_t address) const;
  // Lists the stores since the last call, and lets other threads change memory.
  void endEpoch(std::vector<Event>& events);

 private:
  struct Page {
    std::array<MarkedByte, kPageBytes> bytes{};
    std::bitset<kPageBytes> stored;
    std::bitset<kPageBytes> readOnly;  // Read by ld.global.nc or ldu.
    bool isVisible = true;             // To other threads.
    bool isStable = false;             // Other threads leave it alone.
  };

  [[nodiscard]] const Variable* declarationOf(const Layout::Placement* placement) const;
  void checkVariable(const Mnemonic& mnemonic, uint64_t address, size_t size) const;
  Page& pageAt(uint64_t address);
  void fill(Page& page, uint64_t base, uint64_t epoch) const;

  const Module& module_;
  const Layout& layout_;
  const Launch& launch_;
  bool isKernel_;  // A device function may be handed the local memory of a caller.
  std::map<uint64_t, Page> pages_;
  Page latest_;  // As the last strong load saw it.
  uint64_t epoch_ = 0;
  uint64_t strongLoads_ = 0;
};

}  // namespace ptxopt::ir
