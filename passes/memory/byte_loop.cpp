#include "passes/memory/byte_loop.h"

#include <algorithm>

namespace ptxopt::passes {
namespace {

using ir::LinearForm;
using ir::Opcode;
using ir::Position;
using ir::Statement;

constexpr int64_t kLongestLoop = int64_t{1} << 30;
constexpr Position kMostStatements = 64;

// A number that is `start` on the first trip and grows by `step` with each.
struct Progression {
  LinearForm start;
  int64_t step = 0;
};

class ByteLoopMatcher {
 public:
  ByteLoopMatcher(PassContext& context, ir::Addresses& addresses, ir::BlockId id)
      : context_(context),
        addresses_(addresses),
        values_(context.analyses.values()),
        body_(context.function.body),
        id_(id),
        block_(context.analyses.flow()[id]) {}

  std::optional<ByteLoop> match() {
    if (block_.predecessors.size() != 2 || block_.end - block_.begin > kMostStatements || !findAccesses() ||
        !keepsItsValues())
      return std::nullopt;
    const ir::ValueId stored = context_.term(store_, 1).value();
    const bool copies = load_ != ir::kNone;
    if (copies ? load_ > store_ || stored != values_.operand(load_, 0)
               : stored != ir::kNone && values_[stored].block == id_) {
      return std::nullopt;
    }
    length_ = countTrips();
    if (length_ == 0) {
      context_.remark(false, store_, "byte loop not widened: its length is not a constant");
      return std::nullopt;
    }
    const auto destination = progression(addresses_.accessAt(store_).address);
    const auto source = copies ? progression(addresses_.accessAt(load_).address) : destination;
    if (!source || !destination || source->step != 1 || destination->step != 1) return std::nullopt;
    return ByteLoop{.block = id_,
                    .load = load_,
                    .store = store_,
                    .length = static_cast<uint64_t>(length_),
                    .source = source->start,
                    .destination = destination->start};
  }

 private:
  bool findAccesses() {
    for (Position position = block_.begin + 1; position + 1 < block_.end; ++position) {
      const Statement& statement = body_[position];
      if (statement.kind == Statement::Kind::Location) continue;
      const bool isFirst =
          std::none_of(body_.begin() + block_.begin, body_.begin() + position, std::mem_fn(&Statement::isInstruction));
      if (statement.kind == Statement::Kind::Pragma && isFirst && !context_.isDescribed(position + 1)) continue;
      if (!statement.isInstruction() || statement.isGuarded() || statement.effect() >= ir::Effect::Ordered ||
          statement.mnemonic->readsCarry || statement.mnemonic->writesCarry) {
        return false;
      }
      const bool hasFixedOperands = std::ranges::all_of(statement.operands, [&](const ir::Operand& operand) {
        if (operand.isSymbol()) return context_.function.symbols[operand.id].kind == ir::Symbol::Kind::Variable;
        return !operand.isRegister() || !values_.isPinned(operand.id);
      });
      if (!hasFixedOperands) return false;
      if (statement.effect() == ir::Effect::Pure) continue;
      Position& access = statement.is(Opcode::St) ? store_ : load_;
      if (ir::Access::sizeOf(statement) != 1 || std::exchange(access, position) != ir::kNone) return false;
    }
    return store_ != ir::kNone && !body_[store_].operands[1].isSymbol();
  }

  // Whether nothing after the loop reads what it computes.
  [[nodiscard]] bool keepsItsValues() const {
    std::map<ir::ValueId, uint32_t> usesInside;
    const auto isInside = [&](ir::ValueId id) { return id != ir::Values::kUndefined && values_[id].block == id_; };
    const auto count = [&](ir::ValueId id) { return isInside(id) && usesInside[id]++ == 0; };
    for (Position position = block_.begin; position < block_.end; ++position) {
      values_.forEachOutput(position, [&](ir::ValueId id) { usesInside.try_emplace(id, 0); });
      values_.forEachInput(position, [&](ir::ValueId id) {
        if (count(id) && values_[id].kind == ir::Value::Kind::Phi) {
          for (const ir::ValueId input : values_.incoming(id)) {
            if (isInside(input)) ++usesInside[input];
          }
        }
      });
    }
    return std::ranges::all_of(usesInside,
                               [&](const auto& uses) { return values_[uses.first].useCount == uses.second; });
  }

  std::optional<Progression> progression(const LinearForm& form) {
    Progression sum{.start = {.constant = form.constant}};
    for (const auto& [atom, factor] : form.summands) {
      const auto part = progression(atom);
      const auto start = part ? sum.start.plus(part->start, factor) : std::nullopt;
      if (!start || (part->step != 0 && std::abs(factor) > kLongestLoop)) return std::nullopt;
      sum = {.start = *start, .step = sum.step + (part->step * factor)};
    }
    return sum;
  }

  std::optional<Progression> progression(ir::AtomId id) {
    const ir::Atom& atom = addresses_[id];
    Progression fixed{.start = {.summands = {{.atom = id, .factor = 1}}}};
    if (atom.kind == ir::Atom::Kind::Extended) {
      const auto inner = progression(atom.inner);
      if (!inner || inner->step == 0) return inner ? std::optional(fixed) : std::nullopt;
      return staysSmall(*inner) ? inner : std::nullopt;
    }
    if (atom.value == ir::kNone) return atom.kind == ir::Atom::Kind::Value ? std::nullopt : std::optional(fixed);
    if (values_[atom.value].block != id_) return fixed;
    if (atom.kind != ir::Atom::Kind::Value || values_[atom.value].kind != ir::Value::Kind::Phi) return std::nullopt;

    const size_t back = block_.predecessors[0] == id_ ? 0 : 1;
    const auto step = addresses_.formOf(values_.incoming(atom.value)[back]).plus(fixed.start, -1);
    if (!step || !step->summands.empty() || std::abs(step->constant) != 1) return std::nullopt;
    const Progression counter{.start = addresses_.formOf(values_.incoming(atom.value)[1 - back]),
                              .step = step->constant};
    // A narrow counter could wrap, which a form that has dropped an extension does not show.
    const unsigned width = ir::bitWidth(context_.function.typeOf(values_[atom.value].reg));
    return width >= 32 ? std::optional(counter) : std::nullopt;
  }

  // Whether it is from 0 to 2^15 - 1 on every trip, so that any extension leaves it as it is.
  [[nodiscard]] bool staysSmall(const Progression& number) const {
    const int64_t last = number.start.constant + (number.step * (length_ - 1));
    return length_ > 0 && number.start.summands.empty() && std::min(number.start.constant, last) >= 0 &&
           std::max(number.start.constant, last) <= INT16_MAX;
  }

  // 0 if that is not known.
  int64_t countTrips() {
    const Statement& branch = body_[block_.end - 1];
    const ir::ValueId condition = values_.guard(block_.end - 1);
    const Statement* compare = values_.definition(condition);
    if (compare == nullptr || !compare->is(Opcode::Setp) || compare->operands.size() != 3 ||
        !ir::isInteger(compare->type()) || values_[condition].block != id_) {
      return 0;
    }
    const auto counter = progression(addresses_.formOf(values_[condition].position, 1));
    const auto limit = progression(addresses_.formOf(values_[condition].position, 2));
    if (!counter || !limit || limit->step != 0 || std::abs(counter->step) != 1) return 0;
    const auto distance = limit->start.plus(counter->start, -1, ir::bitWidth(compare->type()));
    if (!distance || !distance->summands.empty() || std::abs(distance->constant) > kLongestLoop) return 0;
    const int64_t trips = (distance->constant * counter->step) + 1;

    using enum ir::Comparison;
    const ir::Comparison comparison = compare->mnemonic->comparison;
    if (comparison == (branch.guardNegated ? Eq : Ne)) return std::max<int64_t>(trips, 0);
    const bool countsUp = comparison == (branch.guardNegated ? Ge : Lt) && counter->step == 1 &&
                          counter->start.summands.empty() && counter->start.constant >= 0 && limit->start.constant >= 0;
    return countsUp ? std::max<int64_t>(trips, 0) : 0;
  }

  PassContext& context_;
  ir::Addresses& addresses_;
  const ir::Values& values_;
  const std::vector<Statement>& body_;
  ir::BlockId id_;
  const ir::Block& block_;
  Position load_ = ir::kNone;
  Position store_ = ir::kNone;
  int64_t length_ = 0;
};

}  // namespace

std::optional<ByteLoop> matchByteLoop(PassContext& context, ir::Addresses& addresses, ir::BlockId block) {
  return ByteLoopMatcher(context, addresses, block).match();
}

}  // namespace ptxopt::passes
