// What ptxas made of each function, from nvdisasm's listing and ptxas's log.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ptxopt::driver {

struct SassInstruction {
  // "IMAD.WIDE.U32", without the guard.
  [[nodiscard]] std::string_view mnemonic() const;

  std::string text;  // "@P0 IMAD.WIDE.U32 R2, R0, 0x100, R2"
  bool inLoop = false;
};

// A kernel with the functions that it calls or, under --compile-only, any function.
struct SassFunction {
  [[nodiscard]] size_t size() const { return instructions.size(); }
  [[nodiscard]] size_t sizeInLoops() const;

  std::string name;
  std::vector<SassInstruction> instructions;  // NOPs are left out.
  unsigned registers = 0;
  unsigned spillBytes = 0;  // Stored and loaded.
};

// `listing` is what `nvdisasm -c` prints, and `log` what `ptxas -v` prints.
std::vector<SassFunction> readSass(std::string_view listing, std::string_view log);

}  // namespace ptxopt::driver
