// A value that predicates choose among others: by a selp, by a guarded mov, or by a few branches that meet again.
#pragma once

#include <boost/container/static_vector.hpp>

#include "ir/term.h"

namespace ptxopt::ir {

class Choice {
 public:
  // A decision tree with its root first. A leaf is one of the alternatives.
  struct Node {
    [[nodiscard]] bool isCondition() const { return next[0] != 0; }

    Term term;
    std::array<uint8_t, 2> next{};  // Where the condition leads if it is false, and if it is true.
  };

  static std::optional<Choice> of(const Term& term);

  [[nodiscard]] std::span<const Node> nodes() const { return {nodes_.data(), nodes_.size()}; }

  // The alternative that is chosen. `holds(const Term&)` gives an optional<bool> for each condition on the way.
  [[nodiscard]] std::optional<Term> choose(const auto& holds) const {
    const Node* node = &nodes_.front();
    while (node->isCondition()) {
      const std::optional<bool> outcome = holds(node->term);
      if (!outcome) return std::nullopt;
      node = &nodes_[node->next.at(*outcome ? 1 : 0)];
    }
    return node->term;
  }

 private:
  Choice() = default;
  Choice(const Term& condition, const Term& ifFalse, const Term& ifTrue)
      : nodes_{{.term = condition, .next = {1, 2}}, {.term = ifFalse}, {.term = ifTrue}} {}

  bool addPaths(const Term& phi, BlockId from, BlockId block, unsigned length);

  boost::container::static_vector<Node, 11> nodes_;
};

}  // namespace ptxopt::ir
