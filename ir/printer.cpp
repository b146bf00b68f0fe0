#include "ir/printer.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <iterator>

#include "ir/names.h"

namespace ptxopt::ir {
namespace {

// Copies the source forward, except where it is told to put something else.
class Splicer {
 public:
  Splicer(const Module& module, uint32_t start, std::string& out) : source_(module.source), cursor_(start), out_(out) {
    constexpr size_t kFirstLines = 1024;  // A whole module may stand on one line.
    if (const size_t first = source_.substr(0, kFirstLines).find_first_of("\r\n"); first != std::string_view::npos) {
      newline_ = breakAt(first);
    }
  }

  void copyTo(uint32_t offset) {
    if (offset > cursor_) out_ += source_.substr(cursor_, offset - cursor_);
    cursor_ = std::max(cursor_, offset);
  }

  // The caller appends the replacement.
  std::string& replace(Span span) {
    copyTo(span.begin);
    cursor_ = span.end;
    return out_;
  }

  // Takes the whole line if nothing else stands on it.
  void erase(Span span) {
    replace(span);
    const size_t after = source_.find_first_not_of(" \t", span.end);
    if (!isBreak(source_[after])) return;
    const size_t before = out_.find_last_not_of(" \t");
    if (before == std::string::npos || !isBreak(out_[before])) return;
    out_.resize(before + 1);
    cursor_ = static_cast<uint32_t>(after + breakAt(after).size());
  }

  // The caller appends the new line's text, then calls endLine.
  std::string& beginLine(bool indented) {
    finishSourceLine();
    if (!isBreak(out_.back())) out_ += newline_;
    if (indented) out_ += '\t';
    return out_;
  }
  void endLine() { out_ += newline_; }

 private:
  static bool isBreak(char character) { return character == '\n' || character == '\r'; }
  [[nodiscard]] std::string_view breakAt(size_t offset) const {
    return source_.substr(offset, source_.substr(offset).starts_with("\r\n") ? 2 : 1);
  }

  // Keeps a trailing comment with its statement.
  void finishSourceLine() {
    if (isBreak(out_.back())) return;
    const size_t next = source_.find_first_not_of(" \t", cursor_);
    if (!isBreak(source_[next]) && !source_.substr(next).starts_with("//")) return;
    const size_t end = source_.find_first_of("\r\n", next);
    copyTo(static_cast<uint32_t>(end + breakAt(end).size()));
  }

  std::string_view source_;
  std::string_view newline_ = "\n";
  uint32_t cursor_;
  std::string& out_;
};

void printAlignment(Splicer& splicer, const Variable& variable) {
  if (!variable.realigned) return;
  const std::string number = std::to_string(variable.alignment);
  splicer.replace(variable.alignmentSource) += variable.alignmentSource.empty() ? " .align " + number + " " : number;
}

void appendImmediate(std::string& out, uint64_t bits, Type type) {
  const int64_t asSigned = signExtend(bits, std::max(bitWidth(type), 2U));
  if (type == Type::F32) {
    fmt::format_to(std::back_inserter(out), "0f{:08X}", bits);
  } else if (type == Type::F64) {
    fmt::format_to(std::back_inserter(out), "0d{:016X}", bits);
  } else if (bits < 4096 || (isSigned(type) && asSigned < 0 && asSigned > -4096)) {
    out += fmt::format_int(isSigned(type) ? asSigned : static_cast<int64_t>(bits)).c_str();
  } else {
    fmt::format_to(std::back_inserter(out), "{:#x}", bits);
  }
}

class FunctionPrinter {
 public:
  FunctionPrinter(const Module& module, const Function& function, Splicer& splicer)
      : source_(module.source),
        function_(function),
        names_(module, function),
        splicer_(splicer),
        erased_(function.erased) {}

  void print() {
    splicer_.copyTo(function_.bodySource.begin + 1);
    for (const std::string& declaration : names_.declarations()) {
      splicer_.beginLine(true) += declaration;
      splicer_.endLine();
    }
    for (const Statement& statement : function_.body) printStatement(statement);
    eraseUpTo(function_.bodySource.end);
  }

 private:
  void eraseUpTo(uint32_t offset) {
    for (; !erased_.empty() && erased_[0].begin < offset; erased_ = erased_.subspan(1)) splicer_.erase(erased_[0]);
  }

  void printStatement(const Statement& statement) {
    if (statement.source.empty()) {
      append(splicer_.beginLine(statement.isInstruction()), statement);
      splicer_.endLine();
      return;
    }
    eraseUpTo(statement.source.begin);
    if (statement.kind == Statement::Kind::Declaration) {
      patchDeclaration(statement);
    } else if (statement.opaque) {
      patchNames(statement);
    } else if (statement.edited || mentionsRenamed(statement)) {
      append(splicer_.replace(statement.source), statement);
    }
    splicer_.copyTo(statement.source.end);
  }

  [[nodiscard]] bool mentionsRenamed(const Statement& statement) const {
    return (statement.isGuarded() && names_.isRenamed(statement.guard)) ||
           std::ranges::any_of(statement.operands, [&](const Operand& operand) {
             return operand.isRegister() && names_.isRenamed(operand.id);
           });
  }

  void patchName(RegisterId id, size_t offset) {
    if (!names_.isRenamed(id)) return;
    const size_t end = source_.find_first_of(" \t\r\n\f,;.+-|/)]}", offset);
    names_.appendRegister(splicer_.replace({static_cast<uint32_t>(offset), static_cast<uint32_t>(end)}), id);
  }

  // The reader lists an opaque instruction's guard among its operands, so that its place is known too.
  void patchNames(const Statement& statement) {
    for (const Operand& operand : statement.operands) {
      if (operand.isRegister()) patchName(operand.id, operand.bits);
    }
  }

  void patchDeclaration(const Statement& statement) {
    const auto variable = std::ranges::lower_bound(function_.variables, statement.source.begin, {},
                                                   [](const Variable* at) { return at->declaration.begin; });
    if (variable != function_.variables.end() && (*variable)->declaration.begin == statement.source.begin) {
      printAlignment(splicer_, **variable);
    }
    const auto declared = std::ranges::equal_range(function_.declarations, statement.source.begin, {},
                                                   [](const RegisterDeclaration& at) { return at.statement.begin; });
    if (std::ranges::none_of(declared, &RegisterDeclaration::removed)) return;
    std::string& out = splicer_.replace({declared.front().declarator.begin, declared.back().declarator.end});
    std::string_view separator;
    for (const RegisterDeclaration& declaration : declared) {
      if (!declaration.removed) out.append(std::exchange(separator, ", ")).append(declaration.declarator.in(source_));
    }
  }

  void append(std::string& out, const Statement& statement) const {
    if (statement.kind == Statement::Kind::Label) {
      names_.appendSymbol(out, statement.operands[0].id);
      out += ':';
      return;
    }
    if (statement.kind == Statement::Kind::Pragma) {
      out += "\t.pragma \"nounroll\";";
      return;
    }
    if (statement.isGuarded()) {
      out += statement.guardNegated ? "@!" : "@";
      names_.appendRegister(out, statement.guard);
      out += ' ';
    }
    out += statement.mnemonic->text;
    const Operands& operands = statement.operands;
    for (size_t index = 0; index < operands.size(); ++index) {
      const Operand& operand = operands[index];
      const bool opensSlot = index == 0 || operands[index - 1].slot != operand.slot;
      const bool closesSlot = index + 1 == operands.size() || operands[index + 1].slot != operand.slot;
      const std::string_view separator = opensSlot || operand.braced ? ", " : "|";
      out += index == 0 ? " " : separator;
      if (operand.braced && opensSlot) out += '{';
      append(out, operand, statement.typeOf(operand));
      if (operand.braced && closesSlot) out += '}';
    }
    out += ';';
  }

  void append(std::string& out, const Operand& operand, Type type) const {
    if (operand.address) out += '[';
    if (operand.negated) out += '!';
    switch (operand.kind) {
      case Operand::Kind::Sink: out += '_'; break;
      case Operand::Kind::Register: names_.appendRegister(out, operand.id); break;
      case Operand::Kind::Symbol: names_.appendSymbol(out, operand.id); break;
      case Operand::Kind::Immediate: appendImmediate(out, operand.bits, type); break;
    }
    // ptxas takes [a+-4] and refuses [a-4].
    if (!operand.isImmediate() && operand.offset() != 0) {
      out.append("+").append(fmt::format_int(operand.offset()).c_str());
    }
    if (operand.address) out += ']';
  }

  std::string_view source_;
  const Function& function_;
  Names names_;
  Splicer& splicer_;
  std::span<const Span> erased_;  // Those yet to come.
};

}  // namespace

std::string print(const Module& module) {
  std::vector<std::string> functions;
  functions.reserve(module.functions.size());
  for (const Function& function : module.functions) {
    functions.push_back(function.changed ? print(module, function) : "");
  }
  return print(module, functions);
}

std::string print(const Module& module, std::span<const std::string> functions) {
  std::string out;
  // Growing would copy it all, and more room than it needs would not fit where the bodies were.
  constexpr size_t kLongestAlignment = 16;
  size_t size = module.source.size() + (kLongestAlignment * module.globals.size());
  for (size_t index = 0; index < functions.size(); ++index) {
    const Function& function = module.functions[index];
    if (function.changed) size += functions[index].size() - (function.source.end - function.source.begin);
  }
  out.reserve(size);
  Splicer splicer(module, 0, out);
  auto global = module.globals.begin();
  const auto printGlobalsUpTo = [&](size_t offset) {
    for (; global != module.globals.end() && (*global)->declaration.begin < offset; ++global) {
      printAlignment(splicer, **global);
    }
  };
  for (size_t index = 0; index < functions.size(); ++index) {
    const Function& function = module.functions[index];
    printGlobalsUpTo(function.source.begin);
    if (function.changed) splicer.replace(function.source) += functions[index];
  }
  printGlobalsUpTo(module.source.size());
  splicer.copyTo(static_cast<uint32_t>(module.source.size()));
  return out;
}

std::string print(const Module& module, const Function& function) {
  std::string out;
  out.reserve(function.source.end - function.source.begin);
  Splicer splicer(module, function.source.begin, out);
  if (function.changed) FunctionPrinter(module, function, splicer).print();
  splicer.copyTo(function.source.end);
  return out;
}

}  // namespace ptxopt::ir
