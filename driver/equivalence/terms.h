// The words that two functions compute. Equal terms have equal values on all inputs.
#pragma once

#include <map>
#include <stdexcept>
#include <string>

#include "ir/known_bits.h"
#include "ir/layout.h"
#include "passes/carry/lifter.h"

namespace ptxopt::equivalence {

using passes::carry::Content;

// The code holds something that the prover has no meaning for.
struct Unprovable : std::runtime_error {
  using runtime_error::runtime_error;
};

// An uninterpreted function with its arguments.
struct Key {
  Key& operator<<(uint64_t number);
  Key& operator<<(std::string_view text);
  Key& operator<<(const Content& content);
  auto operator<=>(const Key&) const = default;

  std::string bytes;
};

inline Key operator+(Key key, const auto& argument) {
  key << argument;
  return key;
}

// Integer arithmetic is that of the carry pass's algebra. All else is uninterpreted.
class Terms {
 public:
  explicit Terms(bool expandsOnes) : lifter(algebra, expandsOnes), arithmetic(algebra, expandsOnes) {}

  // The same number for the same key.
  uint64_t numberOf(const Key& key) { return numbers_.try_emplace(key, numbers_.size()).first->second; }
  // The same content for the same key. `known` has to be true of it.
  Content apply(const Key& key, unsigned width, const ir::Known& known = {});
  Content constant(uint64_t bits, unsigned width);
  Content plus(const Content& address, uint64_t offset);
  // Words that are equal just where these are, and of which only the range is known.
  Content abstracted(Content content);

  passes::carry::Algebra algebra;
  passes::carry::Lifter lifter;
  passes::carry::Arithmetic arithmetic;

 private:
  std::map<Key, uint64_t> numbers_;
  std::map<Key, Content> results_;
};

// What a name stands for, in words that are the same in two modules only if the thing is.
Key describe(const ir::Symbol& symbol, const ir::Module& module, const ir::Layout& layout);

}  // namespace ptxopt::equivalence
