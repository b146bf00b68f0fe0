#include "driver/equivalence/terms.h"

namespace ptxopt::equivalence {

using passes::carry::Word;

Key& Key::operator<<(uint64_t number) {
  bytes += std::to_string(number) + ',';
  return *this;
}

Key& Key::operator<<(std::string_view text) {
  bytes.append(std::to_string(text.size()) + ':').append(text);
  return *this;
}

Key& Key::operator<<(const Content& content) {
  bytes += '(';
  if (content.words.empty()) *this << "bit" << content.bit.id;
  for (const Word word : content.words) *this << word.id;
  bytes += ')';
  return *this;
}

Content Terms::apply(const Key& key, unsigned width, const ir::Known& known) {
  if (width == 0 || width > 64) throw Unprovable("a register is wider than 64 bits");
  if (known.isConstant()) return constant(known.ones, width);
  const auto [entry, isNew] = results_.try_emplace(key + width);
  if (isNew) entry->second = lifter.input(width, known.max, known.zeros);
  return entry->second;
}

Content Terms::constant(uint64_t bits, unsigned width) {
  if (width == 1) return {.bit = bits != 0 ? passes::carry::kTrue : passes::carry::kFalse};
  return {.words = arithmetic.constant(bits, width > 32 ? 2 : 1)};
}

Content Terms::plus(const Content& address, uint64_t offset) {
  return {.words = arithmetic.add(address.words, 1, arithmetic.constant(offset, address.words.size()))};
}

Content Terms::abstracted(Content content) {
  for (Word& word : content.words) {
    const bool isInput = algebra.applicationOf(word.column()) != nullptr &&
                         algebra.applicationOf(word.column())->operation == passes::carry::Operation::Input;
    if (isInput || algebra.constantOf(word)) continue;
    word = apply(Key() + "word" + word.id, 32, {.max = static_cast<uint64_t>(algebra.rangeOf(word).max)}).words[0];
  }
  return content;
}

Key describe(const ir::Symbol& symbol, const ir::Module& module, const ir::Layout& layout) {
  const ir::Variable* variable = symbol.variable;
  if (variable == nullptr) return Key() + symbol.name;
  Key key = Key() + layout.addressOf(*variable) + ir::nameOf(variable->space) + variable->size +
            (variable->linkage == ir::Linkage::External ? "extern" : "");
  if (!variable->initializerKnown) return key + variable->declaration.in(module.source);
  return key + std::string(variable->initializer.begin(), variable->initializer.end());
}

}  // namespace ptxopt::equivalence
