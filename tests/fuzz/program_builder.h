// Writes a random kernel of the form `k(out, in, rounds)`, which keeps to one 256-byte record of each buffer.
#pragma once

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "driver/equivalence/random.h"

namespace ptxopt::tests {

enum class Kind : uint8_t { Pred, B16, B32, B64, F32 };

using Name = std::string;  // Of a register, or a constant.
using Names = std::vector<Name>;

constexpr Kind kindOfWidth(unsigned width) {
  if (width <= 16) return Kind::B16;
  return width == 32 ? Kind::B32 : Kind::B64;
}

std::string joined(const Names& names);

// Every register that it hands out is written on all paths. So that a seed means the same with every compiler, at most
// one argument of a call may emit code or make a choice; those in a braced list count as one.
class ProgramBuilder {
 public:
  explicit ProgramBuilder(uint64_t seed);

  // The module is for PTX 4.2, which lacks 64-bit carries and most narrow floats.
  [[nodiscard]] bool isOld() const { return isOld_; }

  // A register that holds something: an earlier result, or a new load.
  Name value(Kind kind);
  Name constant(unsigned width);
  // Mostly a register, sometimes a constant.
  Name operand(unsigned width);
  // A register that the caller is to write, and that nothing else will.
  Name declare(Kind kind);

  void emit(const std::string& mnemonic, const Names& operands);
  // Returns the result's register, which now and then is one that already held something.
  Name compute(Kind kind, const std::string& mnemonic, const Names& sources);
  // Makes a register available to later code.
  void offer(Kind kind, const Name& name);
  // Stores it in the output.
  void observe(Kind kind, const Name& name);

  Name newLabel();
  void place(const Name& label);
  void branch(const Name& condition, const std::function<void()>& then, const std::function<void()>& otherwise = {});
  void loop(const std::function<void()>& body);
  // In a scope that declares anew the name of an outer register.
  void shadow(const std::function<void()>& body);

  std::string finish();

  equivalence::Random random;

 private:
  // Forgets afterwards the registers that `body` brought up.
  void nested(const std::function<void()>& body);

  bool isOld_ = random.oneIn(8);
  uint64_t reuseRarity_ = random.pick({8, 40, 1000, 1000});
  std::array<Names, 5> available_;
  std::array<unsigned, 5> declared_{};
  unsigned labels_ = 0;
  unsigned outputBytes_ = 0;
  std::string body_;
};

}  // namespace ptxopt::tests
