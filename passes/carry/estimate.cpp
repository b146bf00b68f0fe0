#include "passes/carry/estimate.h"

#include <bit>
#include <boost/unordered/unordered_flat_set.hpp>

#include "passes/carry/instructions.h"
#include "passes/carry/respell.h"

namespace ptxopt::passes::carry {
namespace {

using ir::Cost;
using ir::kNone;
using ir::Modifier;
using ir::Opcode;
using ir::Operand;
using ir::Primitive;
using ir::Statement;

constexpr unsigned kLow = 1;
constexpr unsigned kHigh = 2;
constexpr Cost kMove{.instructions = 1};
// Of ptxas's seven predicates, running chains take some. It moves any other carry into a register and back.
constexpr size_t kFlagsInPredicates = 5;
constexpr Cost kSpill{.instructions = 4};

bool isAddition(const Statement& at) {
  return at.is(Opcode::Add) || at.is(Opcode::Addc) || at.is(Opcode::Sub) || at.is(Opcode::Subc) || at.is(Opcode::Neg);
}

using Factors = std::array<std::pair<uint32_t, uint64_t>, 2>;

Factors factorsOf(const Statement& product) {
  const std::pair a(product.operands[1].id, product.operands[1].bits);
  const std::pair b(product.operands[2].id, product.operands[2].bits);
  return {std::min(a, b), std::max(a, b)};
}

class Estimator {
 public:
  Estimator(const Code& code, const Algebra& algebra, std::span<const Content> contents, unsigned arch)
      : code_(code),
        algebra_(algebra),
        contents_(contents),
        arch_(arch),
        registers_(code.widths.size()),
        notes_(code.statements.size()) {}

  Cost run(std::span<const ir::RegisterId> outputs) {
    for (uint32_t index = 0; index < code_.statements.size(); ++index) {
      for (const Operand& result : code_.statements[index].slot(0)) {
        if (result.isRegister()) registers_[result.id].source = index;
      }
    }
    for (const ir::RegisterId output : outputs) use(Operand::reg(output), kLow | kHigh, true);
    findDemand();
    Cost total;
    for (uint32_t index = 0; index < code_.statements.size(); ++index) {
      if (notes_[index].demand != 0) total += costOf(index);
    }
    return total + (kSpill * spilledFlags());
  }

 private:
  struct Register {
    uint32_t source = kNone;
    unsigned demand = 0;  // The words that are read.
    unsigned readers = 0;
    bool isReadAsNumber = false;  // And not only turned back into a predicate or a carry.
    bool isInPair = false;
  };
  struct Note {
    unsigned demand = 0;
    bool carriesOut = false;
    bool absorbedOperand = false;  // It is one instruction with an operand's, and has no room for another.
  };

  [[nodiscard]] Cost cost(Primitive primitive) const { return ir::costOf(primitive, arch_); }

  void use(const Operand& operand, unsigned demand, bool asNumber) {
    if (!operand.isRegister()) return;
    Register& reg = registers_[operand.id];
    reg.demand |= code_.widths[operand.id] == 64 ? demand : std::min(demand, kLow);
    reg.isReadAsNumber = reg.isReadAsNumber || asNumber;
    ++reg.readers;
  }

  [[nodiscard]] const Statement* sourceOf(const Operand& operand) const {
    const bool isComputed = operand.isRegister() && registers_[operand.id].source != kNone;
    return isComputed ? &code_.statements[registers_[operand.id].source] : nullptr;
  }

  // A carry or predicate as 0 or 1, which ptxas can keep as a predicate.
  static bool isFlagAsWord(const Statement* at) {
    if (at == nullptr || at->operands.size() < 3 || is64Bit(*at)) return false;
    const Operand& a = at->operands[1];
    const Operand& b = at->operands[2];
    if (at->is(Opcode::Selp)) return a.isImmediate(1) && b.isImmediate(0);
    return a.isImmediate(0) && !at->has(Modifier::Cc) &&
           ((at->is(Opcode::Addc) && b.isImmediate(0)) || (at->is(Opcode::Subc) && b.isImmediate(0xFFFFFFFF)));
  }

  [[nodiscard]] bool restoresFlag(const Statement& at) const {
    if (at.operands.size() != 3 || !isFlagAsWord(sourceOf(at.operands[1]))) return false;
    if (at.is(Opcode::Setp)) return at.operands[2].isImmediate(0);
    return at.has(Modifier::Cc) && registers_[at.operands[0].id].demand == 0 &&
           ((at.is(Opcode::Add) && at.operands[2].isImmediate(0xFFFFFFFF)) ||
            (at.is(Opcode::Sub) && at.operands[2].isImmediate(1)));
  }

  // The saved carries that find all predicates taken by others.
  [[nodiscard]] unsigned spilledFlags() const {
    std::vector<unsigned> readsLeft(registers_.size());
    size_t live = 0;
    unsigned spilled = 0;
    for (size_t index = 0; index < code_.statements.size(); ++index) {
      const Statement& statement = code_.statements[index];
      if (notes_[index].demand == 0) continue;
      for (const Operand& operand : statement.operands) {
        if (!operand.isRegister() || operand.written || readsLeft[operand.id] == 0) continue;
        if (--readsLeft[operand.id] == 0) --live;
      }
      if (!isFlagAsWord(&statement) || registers_[statement.operands[0].id].isReadAsNumber) continue;
      if (live == kFlagsInPredicates) {
        ++spilled;
      } else {
        readsLeft[statement.operands[0].id] = registers_[statement.operands[0].id].readers;
        ++live;
      }
    }
    return spilled;
  }

  void findDemand() {
    bool flagIsRead = false;
    for (size_t index = code_.statements.size(); index-- > 0;) {
      const Statement& statement = code_.statements[index];
      Note& note = notes_[index];
      const auto results = statement.slot(0);
      for (size_t part = 0; part < results.size(); ++part) {
        if (results[part].isRegister()) {
          note.demand |= registers_[results[part].id].demand << (results[part].braced ? part : 0);
        }
      }
      note.carriesOut = statement.mnemonic->writesCarry && std::exchange(flagIsRead, false);
      if (note.carriesOut) note.demand = is64Bit(statement) ? kLow | kHigh : kLow;
      if (note.demand == 0) continue;
      if (statement.has(Modifier::Hi) && is64Bit(statement)) highProducts_.insert(factorsOf(statement));
      flagIsRead = flagIsRead || statement.mnemonic->readsCarry;

      const bool isWordwise =
          isLogic(statement) || statement.is(Opcode::Selp) || statement.is(Opcode::Mov) || statement.is(Opcode::Cvt);
      const bool flowsUp = isAddition(statement) || statement.has(Modifier::Lo) || statement.is(Opcode::Shl);
      const unsigned demand = isWordwise || (flowsUp && note.demand == kLow) ? note.demand : kLow | kHigh;
      for (const Operand& operand : statement.operands) {
        if (!operand.written) use(operand, demand, !restoresFlag(statement));
      }
    }
  }

  [[nodiscard]] bool isZeroWord(const Operand& operand, size_t word) const {
    if (operand.isImmediate()) return ((operand.bits >> (32 * word)) & 0xFFFFFFFF) == 0;
    if (contents_.empty()) return word > 0 && code_.widths[operand.id] < 64;
    const Number& words = contents_[operand.id].words;
    return word >= words.size() || words[word] == Word{};
  }

  // The words of the result that take an instruction: those that are read and are no constant, operand or repeat.
  [[nodiscard]] unsigned newWords(uint32_t index) const {
    const Statement& statement = code_.statements[index];
    unsigned demand = notes_[index].demand;
    if (contents_.empty()) return static_cast<unsigned>(std::popcount(demand));
    const Number& result = contents_[statement.operands[0].id].words;
    for (size_t word = 0; word < result.size(); ++word) {
      const bool isOperand =
          !statement.is(Opcode::Selp) && std::ranges::any_of(statement.operands, [&](const Operand& operand) {
            return operand.isRegister() && !operand.written &&
                   std::ranges::count(contents_[operand.id].words, result[word]) > 0;
          });
      if (isOperand || algebra_.constantOf(result[word]) || (word == 1 && result[0] == result[1])) {
        demand &= ~(1U << word);
      }
    }
    return static_cast<unsigned>(std::popcount(demand));
  }

  // Whether an operand that nothing else reads comes from an instruction that ptxas merges into this one.
  bool absorbs(uint32_t index, const auto& canMerge) {
    return notes_[index].absorbedOperand =
               std::ranges::any_of(code_.statements[index].operands, [&](const Operand& operand) {
                 if (operand.written || sourceOf(operand) == nullptr || registers_[operand.id].readers != 1) {
                   return false;
                 }
                 const Note& source = notes_[registers_[operand.id].source];
                 return !source.absorbedOperand && !source.carriesOut && canMerge(*sourceOf(operand));
               });
  }

  Cost costOf(uint32_t index) {
    const Statement& statement = code_.statements[index];
    const Operand& result = statement.operands[0];
    if (restoresFlag(statement) || (isFlagAsWord(&statement) && !registers_[result.id].isReadAsNumber)) return {};
    if (isAddition(statement)) return costOfAddition(index) + movesOfExtensions(statement);
    switch (statement.opcode()) {
      case Opcode::Mov: return {};
      case Opcode::Mul:
      case Opcode::Mad:
      case Opcode::Madc: return is64Bit(statement) ? costOfLongProduct(index) : costOfProduct(index);
      case Opcode::Set:
      case Opcode::Setp: {
        const auto sides = std::pair(statement.slot(1)[0], statement.slot(2)[0]);
        const bool isLong = !ir::isSigned(statement.type()) || statement.mnemonic->comparison <= ir::Comparison::Ne;
        const bool hasHigh = isLong && !(isZeroWord(sides.first, 1) && isZeroWord(sides.second, 1));
        return cost(hasHigh ? Primitive::Compare64 : Primitive::Compare32) +
               (cost(Primitive::Select32) * (statement.is(Opcode::Set) ? 1 : 0));
      }
      case Opcode::Min:
      case Opcode::Max: return cost(Primitive::Min64);
      case Opcode::Selp:
        if (statement.type() == ir::Type::Pred) return {};
        return newWords(index) == 2 ? cost(Primitive::Select64) : cost(Primitive::Select32) * newWords(index);
      default: break;
    }
    if (statement.type() == ir::Type::Pred) {
      const auto isCondition = [](const Statement& at) { return at.is(Opcode::Setp) || at.is(Opcode::Not); };
      return statement.is(Opcode::Not) || absorbs(index, isCondition) ? Cost{} : cost(Primitive::Logic32);
    }
    if (!isLogic(statement)) return cost(Primitive::Shift32) * newWords(index);
    return absorbs(index, isLogic) ? Cost{} : cost(Primitive::Logic32) * newWords(index);
  }

  // Where 64-bit additions are single instructions, a word that enters one needs a zero beside it.
  Cost movesOfExtensions(const Statement& addition) {
    Cost total;
    for (const Operand& operand : addition.operands) {
      // A pack is left out: new code has such packs, and is estimated without `contents_`. It must not beat itself.
      const Statement* source = operand.written ? nullptr : sourceOf(operand);
      const bool isWord = source != nullptr && !source->is(Opcode::Mov) && isZeroWord(operand, 1);
      if (!isWord || !is64Bit(addition) || !addsInPairs(arch_)) continue;
      if (!std::exchange(registers_[operand.id].isInPair, true)) total += kMove;
    }
    return total;
  }

  // IADD3 takes three addends and two carries, IMAD a product and an addend, and LEA a shift and an addend.
  Cost costOfAddition(uint32_t index) {
    const Statement& statement = code_.statements[index];
    const bool isLong = is64Bit(statement) && notes_[index].demand != kLow;
    if (!notes_[index].carriesOut && newWords(index) == 0) return {};
    const bool isChained = notes_[index].carriesOut || statement.mnemonic->readsCarry;
    const auto canMerge = [&](const Statement& source) {
      if (source.is(Opcode::Mul) && source.has(Modifier::Wide)) return statement.is(Opcode::Add);
      if (notes_[index].carriesOut || isFlagAsWord(&source)) return false;
      if (isAddition(source)) return true;
      return !isChained && (source.is(Opcode::Shl) || (source.is(Opcode::Mul) && source.has(Modifier::Lo) &&
                                                       !highProducts_.contains(factorsOf(source))));
    };
    if (absorbs(index, canMerge)) return {};
    const Cost word = cost(isChained ? Primitive::AddCarry32 : Primitive::Add32);
    if (!isLong) return word;
    const Primitive link = statement.mnemonic->readsCarry ? Primitive::AddCarry64 : Primitive::StartChain64;
    // What was measured beyond two words is moves, which depend on the surroundings.
    return {.instructions = std::min(cost(isChained ? link : Primitive::Add64).instructions, 2 * word.instructions)};
  }

  [[nodiscard]] bool isPair(size_t low) const {
    if (low + 1 >= code_.statements.size()) return false;
    const Statement& first = code_.statements[low];
    const Statement& second = code_.statements[low + 1];
    const auto same = [&](size_t at) {
      return first.operands[at].id == second.operands[at].id && first.operands[at].bits == second.operands[at].bits;
    };
    return first.has(Modifier::Lo) && first.has(Modifier::Cc) && second.is(Opcode::Madc) && second.has(Modifier::Hi) &&
           same(1) && same(2);
  }

  // The index of the statement that leaves the register in the low (0) or high (1) half of a pair, or kNone.
  [[nodiscard]] uint32_t pairHolding(const Operand& operand, unsigned half) const {
    const Statement* source = sourceOf(operand);
    if (source == nullptr) return kNone;
    const uint32_t index = registers_[operand.id].source;
    if (source->operands[0].braced) return source->operands[half].id == operand.id ? index : kNone;
    return index >= half && isPair(index - half) ? index - half : kNone;
  }

  [[nodiscard]] Cost movesIntoPair(const Operand& low, const Operand& high) const {
    if (low.isImmediate(0) && high.isImmediate(0)) return {};
    const auto isMisplaced = [&](const Operand& operand, unsigned half) {
      return operand.isImmediate() || pairHolding(operand, 1 - half) != kNone;
    };
    return kMove * ((isMisplaced(low, 0) ? 1 : 0) + (isMisplaced(high, 1) ? 1 : 0));
  }

  [[nodiscard]] Cost costOfProduct(uint32_t index) const {
    const Statement& statement = code_.statements[index];
    if (isPair(index)) {
      return cost(Primitive::MadCarryPair) +
             movesIntoPair(statement.operands[3], code_.statements[index + 1].operands[3]);
    }
    if (index > 0 && isPair(index - 1)) return {};
    if (notes_[index].carriesOut) return cost(Primitive::MadCarryHalf);
    if (statement.has(Modifier::Wide)) return cost(Primitive::MulWide);
    return cost(statement.has(Modifier::Hi) ? Primitive::MulHi32 : Primitive::MulLo32);
  }

  [[nodiscard]] Cost costOfLongProduct(uint32_t index) const {
    const Statement& statement = code_.statements[index];
    const auto words = [&](size_t at) {
      const Operand& factor = statement.operands[at];
      const auto isTrivial = [&](size_t word) {
        return isZeroWord(factor, word) || (factor.isImmediate() && ((factor.bits >> (32 * word)) & 0xFFFFFFFF) == 1);
      };
      return (isTrivial(0) ? 0 : 1) + (isTrivial(1) ? 0 : 1);
    };
    const int products = words(1) * words(2);
    const Cost carries =
        cost(Primitive::AddCarry64) * (notes_[index].carriesOut || statement.mnemonic->readsCarry ? 1 : 0);
    if (products == 0) return carries + (cost(Primitive::Add32) * (newWords(index) > 0 ? 1 : 0));
    const Primitive high = ir::isSigned(statement.type()) ? Primitive::SignedMulHi64 : Primitive::MulHi64;
    if (statement.has(Modifier::Hi)) return (cost(high) * (products == 4 ? 1 : 0.6)) + carries;
    // The low half falls out of the high one.
    if (highProducts_.contains(factorsOf(statement))) {
      return carries + (cost(Primitive::Add64) * (statement.is(Opcode::Mad) ? 1 : 0));
    }
    if (notes_[index].demand == kLow) return cost(Primitive::MulLo32);
    if (products == 4) return cost(Primitive::MulLo64) + carries;
    if (products == 2) return cost(Primitive::MulWide) + cost(Primitive::MulLo32) + carries;
    // ptxas sees that a cvt leaves the high word 0, and misses that a mask or a shift does.
    const auto isHidden = [&](const Operand& operand) {
      return sourceOf(operand) != nullptr && !sourceOf(operand)->is(Opcode::Cvt);
    };
    return cost(isHidden(statement.operands[1]) || isHidden(statement.operands[2]) ? Primitive::MulLo64OfWords
                                                                                   : Primitive::MulWide) +
           carries;
  }

  const Code& code_;
  const Algebra& algebra_;
  std::span<const Content> contents_;
  unsigned arch_;
  std::vector<Register> registers_;
  std::vector<Note> notes_;
  boost::unordered_flat_set<Factors> highProducts_;
};

}  // namespace

Cost estimate(const Code& code, std::span<const ir::RegisterId> outputs, const Algebra& algebra,
              std::span<const Content> contents, unsigned arch) {
  return Estimator(code, algebra, contents, arch).run(outputs);
}

}  // namespace ptxopt::passes::carry
