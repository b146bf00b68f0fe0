#include "passes/bits/gather.h"

#include <algorithm>

namespace ptxopt::passes {

using ir::Byte;
using ir::Operand;

Gatherer::Step Gatherer::add(Node node) {
  nodes_.push_back(std::move(node));
  return nodes_.size() - 1;
}

Gatherer::Step Gatherer::wordNode(Word word) {
  if (const auto found = words_.find(word); found != words_.end()) return found->second;
  Node node{.kind = Node::Kind::Word, .word = word};
  const ir::ByteMap map = bytes_.itself(word.value);
  node.bytes.assign(map.begin() + (size_t{4} * word.index),
                    map.begin() + std::min((4 * word.index) + 4, bytes_.sizeOf(word.value)));
  return words_[word] = add(std::move(node));
}

// The nibble of a selector that takes the byte from a step, if that is prmt's first source.
std::optional<unsigned> Gatherer::selectorIn(Step step, const Byte& byte) const {
  const auto& bytes = nodes_[step].bytes;
  for (unsigned index = 0; index < bytes.size(); ++index) {
    if (bytes[index] == byte) return index;
    if (byte.isSign && bytes[index].sign() == byte) return 8 + index;
  }
  return std::nullopt;
}

// A step that holds whatever is wanted of the two. An earlier one will do if it has room.
Gatherer::Step Gatherer::pairNode(Step a, Step b, std::span<const Byte> wanted) {
  const auto extend = [&](Step pair) {
    boost::container::small_vector<Byte, 8> bytes(nodes_[pair].bytes.begin(), nodes_[pair].bytes.end());
    for (const Byte& byte : wanted) {
      if ((selectorIn(a, byte) || selectorIn(b, byte)) && std::ranges::count(bytes, byte) == 0) bytes.push_back(byte);
    }
    if (bytes.size() <= 4) nodes_[pair].bytes.assign(bytes.begin(), bytes.end());
    return bytes.size() <= 4;
  };
  const auto [entry, isNew] = pairs_.try_emplace({a, b});
  if (isNew || !extend(entry->second)) {
    entry->second = add({.kind = Node::Kind::Permute, .sources = {a, b}});
    extend(entry->second);
  }
  return entry->second;
}

Gatherer::Step Gatherer::plan(std::span<const Byte> wanted) {
  const auto [entry, isNew] = planned_.try_emplace({wanted.begin(), wanted.end()});
  if (!isNew) return entry->second;

  std::vector<Step> sources;
  for (const Byte& byte : wanted) {
    if (byte.isConstant()) continue;
    const Step source = wordNode({.value = byte.value, .index = byte.index / 4U});
    if (std::ranges::count(sources, source) == 0) sources.push_back(source);
  }
  std::ranges::sort(sources);
  const auto isAtHand = [&](const Byte& byte) {
    return std::ranges::any_of(sources, [&](Step source) { return selectorIn(source, byte).has_value(); });
  };
  if (!std::ranges::all_of(wanted, isAtHand)) {
    Node constant{.kind = Node::Kind::Constant};
    for (const Byte& byte : wanted) constant.bytes.push_back(byte.isConstant() ? byte : Byte{});
    sources.push_back(add(std::move(constant)));
  }

  const auto& first = nodes_[sources[0]].bytes;
  if (first.size() >= wanted.size() && std::equal(wanted.begin(), wanted.end(), first.begin())) {
    return entry->second = sources[0];
  }
  if (sources.size() == 4) sources[2] = pairNode(sources[2], sources[3], wanted);
  std::array<Step, 2> inputs{sources[0], sources.back()};
  if (sources.size() >= 3) inputs = {pairNode(sources[0], sources[1], wanted), sources[2]};
  return entry->second = add({.kind = Node::Kind::Permute, .sources = inputs, .bytes = entry->first});
}

// The selector is prmt's one immediate, so any constant but zero needs a register.
unsigned Gatherer::cost() const {
  unsigned cost = 0;
  for (const Node& node : nodes_) {
    if (node.kind != Node::Kind::Permute) continue;
    const Node& second = nodes_[node.sources[1]];
    cost += second.kind == Node::Kind::Constant && !std::ranges::all_of(second.bytes, &Byte::isZero) ? 2 : 1;
  }
  return cost;
}

Operand Gatherer::emit(Step step, ir::Position position) {
  Node& node = nodes_[step];
  // Whether a value's register still holds it depends on the position.
  if (node.kind == Node::Kind::Word) return useWord(context_.rewriter, context_.function, node.word, position);
  if (node.emitted) return *node.emitted;
  unsigned bits = 0;
  for (unsigned index = 0; index < node.bytes.size(); ++index) {
    const Byte& byte = node.bytes[index];
    if (node.kind == Node::Kind::Constant) {
      bits |= unsigned{byte.index} << (8 * index);
    } else {
      const auto inFirst = selectorIn(node.sources[0], byte);
      bits |= (inFirst ? *inFirst : 4 + selectorIn(node.sources[1], byte).value_or(0)) << (4 * index);
    }
  }
  if (node.kind == Node::Kind::Constant) return Operand::immediate(bits);
  const Operand low = emit(node.sources[0], position);
  const Operand high = node.sources[0] == node.sources[1] ? Operand::immediate(0) : emit(node.sources[1], position);
  return *(node.emitted = permute(context_.rewriter, position, low, high, bits));
}

}  // namespace ptxopt::passes
