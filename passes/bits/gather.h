// Builds 32-bit words out of given bytes with as few prmt as it can.
#pragma once

#include <boost/container/static_vector.hpp>
#include <map>
#include <span>

#include "ir/bytes.h"
#include "passes/bits/words.h"
#include "passes/pass.h"

namespace ptxopt::passes {

// Plans first and emits afterwards, so that words with the same sources can share a step, as in a transposition.
// All words must be planned and emitted in the order of their positions, which lie in one block.
class Gatherer {
 public:
  using Step = size_t;

  Gatherer(PassContext& context, ir::Bytes& bytes) : context_(context), bytes_(bytes) {}

  // A word whose low bytes are these, and whose others do not matter.
  Step plan(std::span<const ir::Byte> wanted);
  // The SASS instructions that all plans so far need.
  [[nodiscard]] unsigned cost() const;
  ir::Operand emit(Step step, ir::Position position);

 private:
  struct Node {
    enum class Kind : uint8_t { Word, Constant, Permute };

    Kind kind;
    Word word;
    std::array<Step, 2> sources{};
    boost::container::static_vector<ir::Byte, 4> bytes;  // What it holds, from the low end.
    std::optional<ir::Operand> emitted;
  };

  Step wordNode(Word word);
  Step add(Node node);
  Step pairNode(Step a, Step b, std::span<const ir::Byte> wanted);
  [[nodiscard]] std::optional<unsigned> selectorIn(Step step, const ir::Byte& byte) const;

  PassContext& context_;
  ir::Bytes& bytes_;
  std::vector<Node> nodes_;
  std::map<Word, Step> words_;
  std::map<std::pair<Step, Step>, Step> pairs_;  // The latest intermediate step that reads these two.
  std::map<boost::container::static_vector<ir::Byte, 4>, Step> planned_;
};

}  // namespace ptxopt::passes
