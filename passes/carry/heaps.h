// Adds up the terms of columns, with chains of multiply-adds and of additions.
#pragma once

#include <span>

#include "passes/carry/emitter.h"
#include "passes/carry/netlist.h"

namespace ptxopt::passes::carry {

// The terms of one column that are in registers and not yet added.
struct Heap {
  // IMAD.WIDE adds a pair of registers. A word that came from one has its place in that pair, and moving it costs.
  enum class Half : uint8_t { Either, Low, High };
  struct Entry {
    Limb limb;
    Half half = Half::Either;
    uint32_t pair = 0;  // The same in both halves, or 0.
  };

  NodeId next = ir::kNone;
  NodeId heir = ir::kNone;  // Takes the terms as they are, while the digit is added up on the side.
  boost::container::small_vector<Entry, 4> words;
  boost::container::small_vector<Flag, 4> flags;
  std::vector<std::pair<Limb, Limb>> products;  // The next one is last.
  unsigned height = 0;                          // Products to add, ready or not.
  uint64_t constant = 0;
  bool isComplete = false;  // Nothing more will come but carries.
};

class Heaps {
 public:
  Heaps(size_t nodes, Emitter& emitter) : heaps_(nodes), emitter_(emitter) {}

  Heap& operator[](NodeId column) { return heaps_[column]; }

  // Adds all products of the column, in chains that take along what is ready in the columns above.
  void addProducts(NodeId column);
  // Leaves a complete column with one term at most. The columns below it have to be reduced already.
  void reduce(NodeId column);

  // Whether reducing the column would take a pair apart.
  [[nodiscard]] bool hasPair(NodeId column) const;

 private:
  void passOn(NodeId column);
  void multiplyChain(NodeId column);
  [[nodiscard]] bool isInPair(const Heap::Entry& entry) const;
  std::pair<Limb, Limb> takeAddend(NodeId column);
  bool absorbFlag(Heap& heap);
  void absorbStrayCarries();
  std::optional<Flag> addOnce(Heap& heap, std::optional<Flag> carry);

  std::vector<Heap> heaps_;
  Emitter& emitter_;
  std::vector<NodeId> strayCarries_;  // Columns where a chain of products ended with a carry.
  std::vector<std::pair<NodeId, NodeId>> pairColumns_{{}};
};

}  // namespace ptxopt::passes::carry
