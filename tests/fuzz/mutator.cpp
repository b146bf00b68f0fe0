#include "tests/fuzz/mutator.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <cctype>
#include <optional>

#include "grammar/reader.h"
#include "tests/support/files.h"

namespace ptxopt::tests {
namespace {

using equivalence::Random;

// The words of a group can take each other's place in a mnemonic.
constexpr auto kLookAlikes = std::to_array<std::string_view>({
    "lt le gt ge eq ne",
    "ltu leu gtu geu nan num lt",
    "u64 s64",
    "u32 s32",
    "u16 s16 u8 s8",
    "add sub",
    "addc subc",
    "and or xor",
    "lo hi",
    "min max",
    "rn rz rm rp rn.ftz rn.sat",
    "f16 bf16",
    "l r",
    "wrap clamp",
    "neg abs",
    "global volatile.global global.cg",
    "subnormal normal",
});

bool isWordCharacter(char character) {
  return std::isalnum(static_cast<unsigned char>(character)) != 0 || character == '%' || character == '_' ||
         character == '$';
}

class Mutation {
 public:
  Mutation(const ir::Module& module, const ir::Function& function, size_t position, Random& random)
      : module_(module), function_(function), position_(position), random_(random) {}

  // The text that replaces the instruction's.
  std::string apply() {
    switch (random_.below(14)) {
      case 0:
      case 1: return replaceRegister();
      case 2:
      case 3: return changeNumber();
      case 4:
      case 5:
      case 6: return changeMnemonic();
      case 7: return swapOperands();
      case 8: return guard();
      case 9: return text_ + "\n\t" + probe();
      case 10: return clobber() + "\n\t" + text_;
      case 11: return std::string(nearbyInstruction().source.in(module_.source)) + "\n\t" + text_;
      case 12: return random_.oneIn(2) ? "" : "membar.cta;\n\t" + text_;
      default: return splitBlock();
    }
  }

 private:
  // Where the words of the operands stand in the text.
  [[nodiscard]] std::vector<ir::Span> operandWords() const {
    std::vector<ir::Span> words;
    const size_t start = text_.find(statement_.mnemonic->text) + statement_.mnemonic->text.size();
    for (auto at = static_cast<uint32_t>(start); at < text_.size(); ++at) {
      if (!isWordCharacter(text_[at])) continue;
      if (words.empty() || words.back().end != at) words.push_back({.begin = at, .end = at});
      ++words.back().end;
    }
    return words;
  }

  template <typename Wanted>
  std::optional<ir::Span> pickWord(Wanted isWanted) {
    std::vector<ir::Span> words = operandWords();
    std::erase_if(words, [&](ir::Span word) { return !isWanted(word.in(text_)); });
    return words.empty() ? std::nullopt : std::optional(random_.pick(words));
  }

  [[nodiscard]] std::string with(ir::Span word, std::string_view replacement) const {
    return std::string(text_).replace(word.begin, word.end - word.begin, replacement);
  }

  const ir::Statement& nearbyInstruction() {
    const ir::Statement& other = function_.body[position_ - random_.below(std::min<size_t>(position_ + 1, 10))];
    return other.isInstruction() ? other : statement_;
  }

  // One that is mentioned here or a little earlier. Any type will do if none is given.
  const ir::Register* nearbyRegister(ir::Type type = ir::Type::None) {
    for (int attempt = 0; attempt < 30; ++attempt) {
      const ir::Operands& operands = nearbyInstruction().operands;
      const ir::Operand operand = operands.empty() ? ir::Operand() : random_.pick(operands);
      if (!operand.isRegister()) continue;
      if (type == ir::Type::None || function_.typeOf(operand.id) == type) return &function_.registers[operand.id];
    }
    return nullptr;
  }

  std::string replaceRegister() {
    const ir::Operand old = statement_.operands.empty() ? ir::Operand() : random_.pick(statement_.operands);
    if (!old.isRegister()) return text_;
    const ir::Register& reg = function_.registers[old.id];
    const auto word = pickWord([&](std::string_view name) { return name == reg.name; });
    const ir::Register* other = nearbyRegister(reg.type);
    if (!word || other == nullptr) return text_;
    const bool takesNumber = !old.written && !old.address && ir::isInteger(statement_.typeOf(old));
    return with(*word, takesNumber && random_.oneIn(4) ? random_.pick({"0", "1", "-1"}) : other->name);
  }

  std::string changeNumber() {
    const auto word = pickWord([](std::string_view text) { return std::isdigit(text[0]) != 0; });
    if (!word) return changeMnemonic();
    const std::string digits(word->in(text_));
    const bool isFloat = digits.starts_with("0f");
    const uint64_t old = std::strtoull(digits.c_str() + (isFloat ? 2 : 0), nullptr, isFloat ? 16 : 0);
    const uint64_t changed = random_.pick<uint64_t>(
        {old + 1, old - 1, old * 2, old / 2, old + 4, old + 8, old + 32, 0, 1, old ^ (1U << random_.below(32))});
    return with(*word, isFloat ? fmt::format("0f{:08X}", changed & 0xffffffff) : fmt::format("{:#x}", changed));
  }

  std::string changeMnemonic() {
    const std::string& old = statement_.mnemonic->text;
    std::vector<std::string> words = split(old, '.');
    std::vector<std::pair<std::string*, std::string>> changes;
    for (std::string& word : words) {
      for (const std::string_view group : kLookAlikes) {
        const std::vector<std::string> others = split(group, ' ');
        if (std::ranges::count(others, word) == 0) continue;
        if (std::string other = random_.pick(others); other != word) changes.emplace_back(&word, std::move(other));
      }
    }
    if (changes.empty() || text_.find(old) == std::string::npos) return text_;
    const auto [word, replacement] = random_.pick(changes);
    *word = replacement;
    std::string mnemonic;
    for (const std::string& part : words) mnemonic += (mnemonic.empty() ? "" : ".") + part;
    return std::string(text_).replace(text_.find(old), old.size(), mnemonic);
  }

  std::string swapOperands() {
    const std::vector<ir::Span> words = operandWords();
    if (words.size() < 3) return text_;
    const size_t first = random_.between(statement_.operands[0].braced ? 0 : 1, words.size() - 2);
    const ir::Span a = words[first];
    const ir::Span b = words[first + 1];
    return with(b, a.in(text_)).replace(a.begin, a.end - a.begin, b.in(text_));
  }

  // Empty if there is no predicate nearby.
  std::string someGuard() {
    const ir::Register* predicate = nearbyRegister(ir::Type::Pred);
    return predicate == nullptr ? "" : fmt::format("@{}{} ", random_.oneIn(2) ? "!" : "", predicate->name);
  }

  // The copy before it runs on other operands, so that the results are defined either way.
  std::string guard() {
    if (statement_.isGuarded()) return text_.substr(text_.find_first_of(" \t") + 1);
    const std::string first = random_.oneIn(3) ? "" : replaceRegister() + "\n\t";
    return first + someGuard() + text_;
  }

  std::string splitBlock() {
    const std::string label = fmt::format("$M{:x}", random_.bits());
    const std::string first = random_.oneIn(2) ? "" : replaceRegister() + "\n\t";
    const std::string condition = someGuard();
    if (condition.empty()) return fmt::format("bra {0};\n{0}:\n\t{1}", label, text_);
    return fmt::format("{0}{1}bra {2};\n\t{3}\n{2}:", first, condition, label, text_);
  }

  // Gives a value another user.
  std::string probe() {
    const ir::Register* reg = nearbyRegister();
    if (reg == nullptr) return "";
    const std::string address = fmt::format("[fuzz_probes+{}]", 8 * random_.below(8));
    if (reg->type == ir::Type::Pred) return fmt::format("@{} st.global.b8 {}, 1;", reg->name, address);
    return fmt::format("st.global.b{} {}, {};", ir::bitWidth(reg->type), address, reg->name);
  }

  std::string clobber() {
    const ir::Register* reg = nearbyRegister();
    if (reg == nullptr) return "";
    const std::string_view type = ir::nameOf(ir::untypedOfWidth(ir::bitWidth(reg->type)));
    if (reg->type == ir::Type::Pred) return fmt::format("not.pred {0}, {0};", reg->name);
    return fmt::format("xor.{0} {1}, {1}, {2};", type, reg->name, random_.pick({1, 4, 16}));
  }

  const ir::Module& module_;
  const ir::Function& function_;
  size_t position_;
  Random& random_;
  const ir::Statement& statement_ = function_.body[position_];
  std::string text_{statement_.source.in(module_.source)};
};

}  // namespace

std::string mutate(const std::string& ptx, Random& random) {
  const auto module = grammar::read(ptx);
  std::vector<std::pair<const ir::Function*, size_t>> places;
  for (const ir::Function& function : module->functions) {
    for (size_t position = 0; position < function.body.size(); ++position) {
      if (function.body[position].opcode() != ir::Opcode::Unknown) places.emplace_back(&function, position);
    }
  }
  if (places.empty()) return ptx;
  const auto [function, position] = random.pick(places);
  const ir::Span old = function->body[position].source;
  std::string result = module->source;
  result.replace(old.begin, old.end - old.begin, Mutation(*module, *function, position, random).apply());
  if (result.find("fuzz_probes+") != std::string::npos && result.find("fuzz_probes[") == std::string::npos) {
    result.insert(module->functions.front().source.begin, ".global .align 8 .b8 fuzz_probes[64];\n");
  }
  return result;
}

}  // namespace ptxopt::tests
