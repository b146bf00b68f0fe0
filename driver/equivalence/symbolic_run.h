// Executes each block of a function once, on terms.
#pragma once

#include <set>

#include "driver/equivalence/terms.h"
#include "ir/analyses.h"

namespace ptxopt::equivalence {

// An access that is sure to run, whose address is therefore a multiple of its size.
struct Access {
  Key condition;  // Its space and its guard.
  Content address;
  uint64_t size = 0;
  size_t opaqueBefore = 0;  // Instructions earlier in the block that might not return.
};

struct BlockSummary {
  Key outcome;  // Its stores and ordered instructions, and how and on what condition it ends.
  std::set<Key> reads;
  std::vector<Access> accesses;
};

// A word or a predicate that is merged at the start of a block.
using PhiPart = std::pair<ir::ValueId, size_t>;
// Parts of one block are taken to be equal if they enter the loop equal and are in the same class. All start in 0.
using PhiClasses = std::map<PhiPart, uint64_t>;

// Any choice is sound. Which one brings two functions to the same terms depends on how they were rewritten.
struct Strategy {
  passes::carry::Reading reading = passes::carry::Reading::Loose;
  bool forgetsOtherBlocks = true;
};

struct Subject {
  const ir::Module& module;
  const ir::Function& function;
  const ir::Layout& layout;
  ir::Analyses analyses{function};
  PhiClasses classes;
};

class SymbolicRun {
 public:
  // Throws Unprovable.
  SymbolicRun(Subject& subject, Terms& terms, Strategy strategy);

  std::vector<BlockSummary> blocks;
  // What each part of a loop's phis was taken to be, and what it is when the loop comes round.
  struct Carried {
    PhiPart part;
    Key assumed;
    Key next;
  };
  std::vector<Carried> carried;

 private:
  [[nodiscard]] unsigned widthOf(ir::RegisterId reg) const { return ir::bitWidth(function_.typeOf(reg)); }
  [[nodiscard]] bool isLifted(const ir::Statement& statement) const;
  void translate(ir::Position position);
  ir::Operand codeRegister(ir::ValueId value, ir::RegisterId reg, ir::BlockId reader);

  Content valueOf(ir::ValueId value, ir::RegisterId reg);
  Content read(ir::Position position, size_t index);
  Content guardOf(ir::Position position);
  void write(ir::Position position, size_t index, const Content& content);
  Key incomingKey(ir::ValueId phi, size_t part, bool backEdges);

  void mergePhi(ir::ValueId phi);
  void execute(ir::BlockId block);
  void lift(ir::Position position);
  void applyUninterpreted(ir::Position position);
  void access(ir::Position position);
  void addEffect(const Key& effect) { memory_ = terms_.numberOf(effect + memory_); }

  Subject& subject_;
  const ir::Function& function_;
  const ir::ControlFlow& flow_;
  const ir::Values& values_;
  Terms& terms_;
  Strategy strategy_;

  // The liftable statements. The first registers are the function's values; a later one stands for a value that is
  // read in another block, or for the result of a guarded instruction.
  passes::carry::Code code_;
  ir::MnemonicTable mnemonics_;
  std::vector<Content> contents_;
  std::map<std::tuple<ir::BlockId, ir::ValueId, ir::RegisterId>, ir::RegisterId> imports_;
  size_t nextStatement_ = 0;

  ir::BlockId block_ = 0;
  uint64_t memory_ = 0;  // Names all that has happened since the block began.
  size_t opaqueSoFar_ = 0;
  ir::Position flagWriter_ = ir::kNone;
};

}  // namespace ptxopt::equivalence
