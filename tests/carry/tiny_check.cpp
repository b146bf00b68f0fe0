#include "tests/carry/tiny_check.h"

#include <spdlog/fmt/fmt.h>

#include <set>

#include "tests/carry/tiny_machine.h"

namespace ptxopt::tests {
namespace {

// The value of every column, given those of the inputs.
class Valuation {
 public:
  explicit Valuation(const carry::Algebra& algebra) : algebra_(algebra), sums_(algebra.columnCount()) {}

  void set(const carry::Content& input, uint64_t value) {
    if (input.words.empty()) sums_[input.bit.column()] = static_cast<int64_t>(value);
    for (const carry::Word word : input.words) {
      sums_[word.column()] = static_cast<int64_t>(value & algebra_.allOnes());
      value >>= algebra_.wordBits();
    }
  }

  // Returns whether all that the algebra claims about each column holds: its ranges, and the form of its carry.
  bool evaluate() {
    bool holds = true;
    for (carry::ColumnId id = 0; id < sums_.size(); ++id) {
      const carry::Column& column = algebra_.column(id);
      const carry::Application* application = algebra_.applicationOf(id);
      if (application == nullptr) {
        sums_[id] = of(*column.sum);
      } else if (application->operation != carry::Operation::Input) {
        sums_[id] = static_cast<int64_t>(of(*application));
      }
      const auto isIn = [](int64_t value, const carry::Range& range) {
        return range.min <= value && value <= range.max;
      };
      holds = holds && isIn(sums_[id], column.sumRange) && isIn(static_cast<int64_t>(digit(id)), column.digitRange) &&
              of(column.carry) == sums_[id] >> algebra_.wordBits();
    }
    return holds;
  }

  [[nodiscard]] uint64_t of(const carry::Content& content) const {
    if (content.words.empty()) return of(content.bit);
    return of(content.words[0]) | (content.words.size() > 1 ? of(content.words[1]) << algebra_.wordBits() : 0);
  }

 private:
  [[nodiscard]] uint64_t digit(carry::ColumnId id) const {
    return static_cast<uint64_t>(sums_[id]) & algebra_.allOnes();
  }
  [[nodiscard]] uint64_t of(carry::Word word) const {
    return digit(word.column()) ^ (word.isComplement() ? algebra_.allOnes() : 0);
  }
  [[nodiscard]] uint64_t of(carry::Bit bit) const { return digit(bit.column()) ^ (bit.isNegation() ? 1 : 0); }

  [[nodiscard]] int64_t of(const carry::Form& form) const {
    int64_t value = form.constant;
    for (const auto [atom, coefficient] : form.terms) {
      if (carry::isCarry(atom)) {
        value += coefficient * (sums_[carry::Algebra::sourceOfCarry(atom)] >> algebra_.wordBits());
      } else if (algebra_.application(atom).operation == carry::Operation::Product) {
        value += coefficient * static_cast<int64_t>(of(algebra_.application(atom)));
      } else {
        value += coefficient * sums_[algebra_.columnOfAtom(atom)];
      }
    }
    return value;
  }

  [[nodiscard]] uint64_t of(const carry::Application& application) const {
    using enum carry::Operation;
    const uint64_t a = of(carry::Word{application.a});
    const uint64_t b = of(carry::Word{application.b});
    const unsigned bits = algebra_.wordBits();
    switch (application.operation) {
      case Product: return a * b;
      case And: return a & b;
      case Or: return a | b;
      case Xor: return a ^ b;
      case Funnel: return (((b << bits) | a) >> application.c) & algebra_.allOnes();
      case SignedShift: return static_cast<uint64_t>(ir::signExtend(a, bits) >> application.c) & algebra_.allOnes();
      case Select: return of(carry::Bit{application.c}) != 0 ? a : b;
      case Equal: return a == b ? 1 : 0;
      case BitOr: return of(carry::Bit{application.a}) | of(carry::Bit{application.b});
      case BitXor: return of(carry::Bit{application.a}) ^ of(carry::Bit{application.b});
      default: throw std::logic_error("Valuation lacks an operation of the algebra");
    }
  }

  const carry::Algebra& algebra_;
  std::vector<int64_t> sums_;
};

}  // namespace

std::vector<ir::RegisterId> TinyProgram::inputs() const {
  std::set<ir::RegisterId> seen;
  std::vector<ir::RegisterId> found;
  for (const ir::Statement& statement : code.statements) {
    for (const ir::Operand& operand : statement.operands) {
      if (operand.isRegister() && seen.insert(operand.id).second && !operand.written) found.push_back(operand.id);
    }
  }
  return found;
}

std::string TinyProgram::text() const {
  std::string text = fmt::format("on {}-bit words:", wordBits);
  for (const ir::Statement& statement : code.statements) {
    text += ' ' + statement.mnemonic->text;
    for (const ir::Operand& operand : statement.operands) {
      text += operand.isRegister()
                  ? fmt::format(" {}r{}:{}", operand.negated ? "!" : "", operand.id, code.widths[operand.id])
                  : fmt::format(" {}", operand.bits);
    }
    text += ';';
  }
  return text;
}

std::string lifterMistake(const TinyProgram& program, carry::Reading reading, bool expandsOnes) {
  const carry::Code& code = program.code;
  const std::vector<ir::RegisterId> inputs = program.inputs();
  const auto widthOf = [&](ir::RegisterId reg) { return tinyWidth(code.widths[reg], program.wordBits); };
  carry::Algebra algebra(program.wordBits);
  carry::Lifter lifter(algebra, expandsOnes);
  std::vector<carry::Content> contents(code.widths.size());
  unsigned inputBits = 0;
  for (const ir::RegisterId reg : inputs) {
    contents[reg] = lifter.input(code.widths[reg]);
    inputBits += widthOf(reg);
  }
  const auto lifted = std::span(code.statements).first(lifter.run(code, contents, reading));

  Valuation valuation(algebra);
  TinyMachine machine(program);
  const auto isRightAbout = [&](const ir::Statement& statement) {
    machine.execute(statement);
    return std::ranges::all_of(statement.slot(0), [&](const ir::Operand& result) {
      return valuation.of(contents[result.id]) == machine.registers[result.id];
    });
  };
  for (uint64_t bits = 0; bits < uint64_t{1} << inputBits; ++bits) {
    uint64_t rest = bits;
    for (const ir::RegisterId reg : inputs) {
      machine.registers[reg] = rest & ir::lowMask(widthOf(reg));
      valuation.set(contents[reg], machine.registers[reg]);
      rest >>= widthOf(reg);
    }
    if (valuation.evaluate() && std::ranges::all_of(lifted, isRightAbout)) continue;
    std::string text = program.text() + " is wrong for";
    for (const ir::RegisterId reg : inputs) text += fmt::format(" r{}={}", reg, machine.registers[reg]);
    return text;
  }
  return {};
}

}  // namespace ptxopt::tests
