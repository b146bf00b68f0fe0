// A build step: expands the generated lexer's own DFA over all bytes, and writes it as the tables of scanner_table.h.
#include <fstream>
#include <iostream>
#include <map>
#include <sstream>
#include <vector>

#include "../scanner_table.h"
#include "PtxLexer.h"

namespace {

using antlr4::dfa::DFAState;
using namespace ptxopt::grammar;

struct Table {
  std::array<std::vector<ScannerStep>, 256> steps;
  std::vector<size_t> tokens;
};

class Expander : public antlr4::atn::LexerATNSimulator {
 public:
  Expander(antlr4::Lexer& lexer, std::vector<antlr4::dfa::DFA>& dfas, antlr4::atn::PredictionContextCache& cache)
      : LexerATNSimulator(&lexer, lexer.getATN(), dfas, cache) {}

  Table expand(antlr4::CharStream& input) {
    Table table{.tokens = {kNoToken}};
    table.steps.fill(std::vector<ScannerStep>(1));
    numberOf(ERROR.get());
    numberOf(addDFAState(computeStartState(&input, atn.modeToStartState[0]).release()));
    for (size_t number = ScannerStep::kStart; number < states_.size(); ++number) {
      DFAState* state = states_[number];
      const bool isSkipped = state->lexerActionExecutor != nullptr;
      const size_t token = isSkipped ? kSkippedToken : state->prediction;
      table.tokens.push_back(state->isAcceptState ? token : kNoToken);
      for (size_t byte = 0; byte < table.steps.size(); ++byte) {
        std::vector<ScannerStep>& row = table.steps[byte];
        ScannerStep step{.state = numberOf(computeTargetState(&input, state, byte))};
        if (step.state == ScannerStep::kStuck && state->isAcceptState) {
          step = {.state = row[ScannerStep::kStart].state, .beginsToken = true, .keepsPrevious = !isSkipped};
        }
        row.push_back(step);
      }
    }
    return table;
  }

 private:
  uint16_t numberOf(DFAState* state) {
    const auto [entry, isNew] = numbers_.try_emplace(state, states_.size());
    if (isNew) states_.push_back(state);
    return entry->second;
  }

  std::vector<DFAState*> states_;
  std::map<DFAState*, uint16_t> numbers_;
};

void write(const Table& table, std::ostream& out) {
  out << "#include \"grammar/scanner_table.h\"\nnamespace ptxopt::grammar {\n";
  std::map<std::string, std::string> rowNames;  // Bytes that act alike share a row.
  std::string rows;
  for (const std::vector<ScannerStep>& row : table.steps) {
    std::ostringstream text;
    for (const ScannerStep& step : row) {
      text << '{' << step.state << ',' << step.beginsToken << ',' << step.keepsPrevious << "},";
    }
    const auto [entry, isNew] = rowNames.try_emplace(text.str(), "kRow" + std::to_string(rowNames.size()));
    if (isNew) out << "constexpr ScannerStep " << entry->second << "[] = {" << entry->first << "};\n";
    rows += entry->second + ',';
  }
  out << "const std::array<const ScannerStep*, 256> kScannerSteps{" << rows << "};\nconstexpr uint8_t kTokens[] = {";
  for (const size_t token : table.tokens) out << token << ',';
  out << "};\nconst uint8_t* const kScannerTokens = kTokens;\n}\n";
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw std::invalid_argument("usage: make_scanner_table OUTPUT");
  antlr4::ANTLRInputStream input;
  PtxLexer lexer(&input);
  std::vector<antlr4::dfa::DFA> dfas;
  dfas.emplace_back(lexer.getATN().getDecisionState(0), 0);
  antlr4::atn::PredictionContextCache cache;
  std::ofstream out(argv[1]);
  write(Expander(lexer, dfas, cache).expand(input), out);
  return out.flush() ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
