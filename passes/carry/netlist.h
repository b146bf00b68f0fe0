// What has to be computed, with every sum a heap of terms in columns and no order of additions chosen yet.
#pragma once

#include "passes/carry/algebra.h"
#include "passes/carry/code.h"

namespace ptxopt::passes::carry {

using NodeId = uint32_t;

// A node's value, or its complement: ~x for a word and 1 - x for a bit.
struct Ref {
  [[nodiscard]] bool exists() const { return node != ir::kNone; }
  auto operator<=>(const Ref&) const = default;

  NodeId node = ir::kNone;
  bool inverted = false;
};

// coefficient * a, or coefficient * a * b.
struct Addend {
  [[nodiscard]] bool isProduct() const { return b.exists(); }

  Ref a;
  Ref b;
  int32_t coefficient = 1;
};

// coefficient * the carry out of a column.
struct Link {
  NodeId column;
  int32_t coefficient;
};

struct Node {
  enum class Kind : uint8_t { Constant, Input, Operation, Column };

  template <typename Self, typename Visit>
  static void forEachRef(Self& node, Visit visit) {
    for (auto& operand : node.operands) {
      if (operand.exists()) visit(operand);
    }
    for (auto& addend : node.addends) {
      visit(addend.a);
      if (addend.isProduct()) visit(addend.b);
    }
  }

  [[nodiscard]] int64_t allOnes() const { return isBit ? 1 : kWordMax; }
  [[nodiscard]] Range rangeOfComplement() const { return {allOnes() - range.max, allOnes() - range.min}; }

  Kind kind = Kind::Column;
  bool isBit = false;
  Range range;
  int64_t constant = 0;  // A constant's value, a column's constant term, a shift's count, or an input's ColumnId.
  Operation operation = Operation::Input;
  std::array<Ref, 3> operands;

  // A column's value is the digit of constant + addends + links.
  std::vector<Addend> addends;
  boost::container::small_vector<Link, 2> links;
  Range carryRange;
  NodeId next = ir::kNone;  // Once shaped: the one column that takes its carry.
};

// A node comes after all that it reads.
struct Netlist {
  std::vector<Node> nodes;
  std::vector<Ref> outputs;
};

}  // namespace ptxopt::passes::carry
