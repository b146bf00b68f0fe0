#include "tests/proofs/symbolic.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <stdexcept>

#include "grammar/reader.h"
#include "ir/addresses.h"
#include "tests/proofs/semantics.h"

namespace ptxopt::tests {
namespace {

using ir::Opcode;
using ir::Operand;
using ir::Statement;
using z3::expr;

class SymbolicRun {
 public:
  SymbolicRun(Solver& solver, const std::string& ptx, Instructions& instructions)
      : solver_(solver),
        context_(solver.context()),
        module_(grammar::read(ptx)),
        function_(module_->functions.at(0)),
        instructions_(instructions) {
    const std::vector<Statement>& body = function_.body;
    for (auto next = body.begin(); next != body.end() && !next->is(Opcode::Ret); ++next) {
      if (!next->isInstruction()) continue;
      if (!next->is(Opcode::Bra)) {
        execute(*next);
      } else if (constantOf(bitOf(guardOf(*next))) != 0) {
        next = std::ranges::find_if(body, [id = next->operands[0].id](const Statement& at) {
          return at.kind == Statement::Kind::Label && at.operands[0].id == id;
        });
      }
    }
  }

  [[nodiscard]] const std::map<uint64_t, expr>& stored() const { return stored_; }

  [[nodiscard]] expr load(uint64_t address, unsigned size) const {
    z3::expr_vector bytes(context_);
    for (uint64_t at = address + size; at-- > address;) {
      const auto found = stored_.find(at);
      // One unknown for each word, since Z3 is slower on words that are made of bytes.
      const expr word = solver_.unknownWord("m" + std::to_string(at / 4));
      const auto shift = static_cast<unsigned>(8 * (at % 4));
      bytes.push_back(found != stored_.end() ? found->second : word.extract(shift + 7, shift));
    }
    return z3::concat(bytes).simplify();
  }

 private:
  static uint64_t constantOf(const expr& value) { return value.simplify().get_numeral_uint64(); }

  [[nodiscard]] expr guardOf(const Statement& statement) const {
    return statement.isGuarded() ? registers_.at(statement.guard) == (statement.guardNegated ? 0 : 1)
                                 : context_.bool_val(true);
  }

  [[nodiscard]] expr read(const Statement& statement, const Operand& operand) const {
    const unsigned width = ir::bitWidth(statement.typeOf(operand));
    if (operand.isImmediate()) return context_.bv_val(operand.bits, width);
    const expr value = resized(registers_.at(operand.id), width);
    return operand.negated ? ~value : value;
  }

  void write(const Statement& statement, const Operand& operand, const expr& value) {
    if (!operand.isRegister()) return;
    const expr whole = resized(value, ir::bitWidth(function_.typeOf(operand.id)), ir::isSigned(statement.type()));
    registers_.insert_or_assign(
        operand.id, statement.isGuarded() ? z3::ite(guardOf(statement), whole, registers_.at(operand.id)) : whole);
  }

  // The first operand of the slot is the least significant.
  [[nodiscard]] expr readSlot(const Statement& statement, unsigned slot) const {
    z3::expr_vector parts(context_);
    for (const Operand& operand : statement.slot(slot) | std::views::reverse) parts.push_back(read(statement, operand));
    return z3::concat(parts);
  }

  void writeResults(const Statement& statement, const expr& value) {
    const auto targets = statement.slot(0);
    const unsigned width = value.get_sort().bv_size() / static_cast<unsigned>(targets.size());
    for (unsigned index = 0; index < targets.size(); ++index) {
      write(statement, targets[index], value.extract(((index + 1) * width) - 1, index * width));
    }
  }

  void access(const Statement& statement) {
    const Operand& place = statement.operands[ir::Access::addressIndex(statement)];
    const unsigned size = ir::Access::sizeOf(statement);
    if (statement.mnemonic->space == ir::Space::Param) {
      const auto found = std::ranges::find(function_.parameters, function_.symbols[place.id].variable);
      return writeResults(statement, context_.bv_val((found - function_.parameters.begin() + 1) << 16, 8 * size));
    }
    const uint64_t address = constantOf(registers_.at(place.id)) + place.bits;
    if (!statement.is(Opcode::St)) return writeResults(statement, load(address, size));
    const expr value = z3::ite(guardOf(statement), readSlot(statement, 1), load(address, size));
    for (unsigned index = 0; index < size; ++index) {
      stored_.insert_or_assign(address + index, value.extract((8 * index) + 7, 8 * index));
    }
  }

  void execute(const Statement& statement) {
    if (statement.opaque) throw std::runtime_error("no formula for " + statement.mnemonic->text);
    if (ir::Access::isOne(statement)) return access(statement);
    if (statement.is(Opcode::Mov) || statement.is(Opcode::Cvta)) return writeResults(statement, readSlot(statement, 1));
    std::vector<expr> sources;
    for (const Operand& operand : statement.operands) {
      if (!operand.written) sources.push_back(read(statement, operand));
    }
    instructions_.emplace(statement.mnemonic->text, sources.size());
    writeResults(statement, solver_.shared(formulaOf(solver_, *statement.mnemonic, sources)));
  }

  Solver& solver_;
  z3::context& context_;
  std::unique_ptr<ir::Module> module_;
  const ir::Function& function_;
  Instructions& instructions_;
  std::map<ir::RegisterId, expr> registers_;
  std::map<uint64_t, expr> stored_;
};

}  // namespace

Proof proveEqual(const std::string& before, const std::string& after, bool relaxedNans, unsigned effort) {
  Solver solver(effort);
  Proof proof;
  // The simpler side goes first, since its terms stand for both.
  const SymbolicRun second(solver, after, proof.instructions);
  const SymbolicRun first(solver, before, proof.instructions);
  std::set<uint64_t> words;
  for (const SymbolicRun* run : {&first, &second}) {
    for (const auto& [address, byte] : run->stored()) words.insert(address & ~uint64_t{3});
  }
  if (words.empty()) throw std::runtime_error("nothing is stored, so there is nothing to prove");
  const auto isNan = [](const expr& bits) { return z3::ugt(bits & 0x7fffffff, 0x7f800000); };
  z3::expr_vector agreements(solver.context());
  for (const uint64_t address : words) {
    const expr a = first.load(address, 4);
    const expr b = second.load(address, 4);
    agreements.push_back(relaxedNans ? a == b || (isNan(a) && isNan(b)) : a == b);
  }
  proof.answer = solver.prove(z3::mk_and(agreements));
  return proof;
}

}  // namespace ptxopt::tests
