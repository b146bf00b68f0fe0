// Chooses the names under which a changed function's registers and labels are printed.
#pragma once

#include <string>
#include <vector>

#include "ir/module.h"

namespace ptxopt::ir {

// Passes use registers without regard to scopes. A register that is new, or that is used where its own name would
// not reach it, gets a new name, which is declared at the top of the function.
class Names {
 public:
  Names(const Module& module, const Function& function);

  [[nodiscard]] bool isRenamed(RegisterId id) const { return numbers_[id] != kNone; }
  void appendRegister(std::string& out, RegisterId id) const;
  void appendSymbol(std::string& out, SymbolId id) const;
  // The .reg statements for the new names.
  [[nodiscard]] std::vector<std::string> declarations() const;

 private:
  void renameIfHidden(RegisterId id, const Statement& user, uint32_t offset);

  const Function& function_;
  std::string prefix_;
  std::vector<uint32_t> numbers_;
  std::vector<uint32_t> countByType_;
};

}  // namespace ptxopt::ir
