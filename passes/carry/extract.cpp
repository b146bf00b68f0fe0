#include "passes/carry/extract.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>

namespace ptxopt::passes::carry {
namespace {

using ir::Operand;
using ir::Position;
using ir::Statement;
using ir::ValueId;

class Extractor {
 public:
  Extractor(const ir::Function& function, ir::Analyses& analyses, ir::MnemonicTable& mnemonics)
      : function_(function),
        analyses_(analyses),
        values_(analyses.values()),
        known_(analyses.knownBits()),
        mnemonics_(mnemonics) {}

  Extract run(std::span<const Position> region) {
    extract_.code.statements.reserve(region.size());
    for (size_t index = 0; index < region.size(); ++index) {
      copy(region[index]);
      extract_.members.resize(extract_.code.statements.size(), index);
    }
    for (const Position position : region) {
      values_.forEachOutput(position, [&](ValueId value) {
        if (values_[value].reg != ir::kCarryFlag && locals_.at(value).uses < values_[value].useCount) {
          addOutput(value, region);
        }
      });
    }
    return std::move(extract_);
  }

 private:
  struct Local {
    Operand reg;
    uint32_t uses = 0;
  };

  [[nodiscard]] unsigned widthOf(ir::RegisterId reg) const { return ir::bitWidth(function_.typeOf(reg)); }

  // Compilers hoist ~y out of a loop, which hides that it belongs with y. A load is in no region, so y will stay.
  [[nodiscard]] ValueId complementedLoad(ValueId value) const {
    const Statement* complement = values_.definition(value);
    if (complement == nullptr || !complement->is(ir::Opcode::Not)) return ir::kNone;
    const ValueId source = values_.operand(values_[value].position, 1);
    const Statement* load = values_.definition(source);
    const bool stays = load != nullptr && load->is(ir::Opcode::Ld) && values_.isAssignedOnce(values_[source].reg);
    return stays && !ir::isFloat(function_.typeOf(values_[source].reg)) ? source : ir::kNone;
  }

  Operand read(ValueId value, ir::RegisterId reg, Position position) {
    if (const auto local = locals_.find(value); local != locals_.end()) {
      ++local->second.uses;
      return local->second.reg;
    }
    // A register that was never written may as well hold 0.
    if (value == ir::Values::kUndefined) return Operand::immediate(0);
    if (known_[value].isConstant()) return Operand::immediate(known_[value].ones);
    const Operand input = extract_.code.addRegister(widthOf(reg));
    if (const ValueId source = complementedLoad(value); source != ir::kNone) {
      const std::array<ir::Slot, 2> slots{input, read(source, values_[source].reg, position)};
      extract_.code.statements.push_back(Statement::instruction(*values_.definition(value)->mnemonic, slots));
      return (locals_[value] = {.reg = input}).reg;
    }
    extract_.inputs.push_back({.value = value, .reg = input.id, .firstUse = position});
    return (locals_[value] = {.reg = input}).reg;
  }

  void copy(Position position) {
    Statement statement = function_.body[position];
    for (size_t index = 0; index < statement.operands.size(); ++index) {
      Operand& operand = statement.operands[index];
      if (!operand.isRegister() || operand.written) continue;
      const Operand source = read(values_.operand(position, index), operand.id, position);
      operand.kind = source.kind;
      operand.id = source.id;
      operand.bits = source.bits & ir::lowMask(ir::bitWidth(statement.typeOf(operand)));
      if (source.isImmediate() && operand.negated) operand.bits ^= 1;
    }
    for (size_t index = 0; index < statement.operands.size(); ++index) {
      Operand& operand = statement.operands[index];
      if (!operand.isRegister() || !operand.written) continue;
      operand.id = extract_.code.addRegister(widthOf(operand.id)).id;
      locals_[values_.operand(position, index)] = {.reg = Operand::reg(operand.id)};
    }
    statement.guard = ir::kNone;
    extract_.code.statements.push_back(std::move(statement));
    if (function_.body[position].isGuarded()) selectResult(position);
  }

  void selectResult(Position position) {
    const Statement& statement = function_.body[position];
    const ValueId result = values_.operand(position, 0);
    const ir::RegisterId reg = values_[result].reg;
    Selection selection{.computed = locals_.at(result).reg,
                        .previous = read(values_[result].previous, reg, position),
                        .guard = read(values_.guard(position), statement.guard, position),
                        .isNegated = statement.guardNegated};
    selection.result = extract_.code.addRegister(widthOf(reg));
    extract_.code.statements.push_back(selection.statement(extract_.code, mnemonics_));
    locals_[result] = {.reg = selection.result};
  }

  void addOutput(ValueId value, std::span<const Position> region) {
    const Position definition = values_[value].position;
    const Position end = analyses_.flow()[values_[value].block].end;
    const Statement& last = function_.body[end - 1];
    Position deadline = last.isInstruction() && last.effect() == ir::Effect::Branch ? end - 1 : end;
    for (const Position user : values_.users(value)) {
      if (user > definition && !std::ranges::binary_search(region, user)) deadline = std::min(deadline, user);
    }
    extract_.outputs.push_back({.value = value, .reg = locals_.at(value).reg.id, .deadline = deadline});
  }

  const ir::Function& function_;
  ir::Analyses& analyses_;
  const ir::Values& values_;
  const ir::KnownBits& known_;
  ir::MnemonicTable& mnemonics_;
  Extract extract_;
  boost::unordered_flat_map<ValueId, Local> locals_;
};

}  // namespace

Statement Selection::statement(const Code& code, ir::MnemonicTable& mnemonics) const {
  const std::string type(ir::nameOf(ir::untypedOfWidth(code.widths[result.id])));
  const std::array<ir::Slot, 4> slots{result, isNegated ? previous : computed, isNegated ? computed : previous, guard};
  return Statement::instruction(mnemonics["selp." + type], slots);
}

Extract extract(std::span<const Position> region, const ir::Function& function, ir::Analyses& analyses,
                ir::MnemonicTable& mnemonics) {
  return Extractor(function, analyses, mnemonics).run(region);
}

}  // namespace ptxopt::passes::carry
