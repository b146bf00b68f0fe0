// The addresses of variables in the interpreter.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <initializer_list>
#include <vector>

#include "ir/module.h"

namespace ptxopt::ir {

constexpr uint64_t kPageBytes = 256;
// A generic address is this much above a shared, local, constant or parameter address.
constexpr uint64_t kGenericWindow = 0x8000'0000;

// Gives a variable the same address in each of the modules, so that their traces can be compared. Each has pages of
// its own, and is no better aligned than its declarations promise.
class Layout {
 public:
  struct Placement {
    std::string_view name;
    uint64_t address = 0;  // A generic one.
    uint64_t size = 0;
    uint64_t alignment = 1;
    bool isCallParameter = false;  // In .param space, but not a kernel's: its address is also a local one.
    boost::container::small_vector<std::pair<const Module*, const Variable*>, 2> declarations;
  };

  // `slack` is so many more bytes, shared out among the gaps before the variables.
  Layout(std::initializer_list<const Module*> modules, uint64_t slack = 0);

  [[nodiscard]] uint64_t addressOf(const Variable& variable) const {
    return placements_[indices_.at(&variable)].address;
  }
  // The variable at or before a generic address; null if the address is far from all of them.
  [[nodiscard]] const Placement* near(uint64_t address) const;

 private:
  std::vector<Placement> placements_;
  boost::unordered_flat_map<const Variable*, size_t> indices_;
  uint64_t begin_ = 0;
  uint64_t end_ = 0;
};

}  // namespace ptxopt::ir
