// A build step: expands the generated lexer's own DFA over all bytes, and writes it as the table of scanner.h.
#include <fstream>
#include <iostream>
#include <map>
#include <vector>

#include "PtxLexer.h"

namespace {

using antlr4::dfa::DFAState;

class Expander : public antlr4::atn::LexerATNSimulator {
 public:
  Expander(antlr4::Lexer& lexer, std::vector<antlr4::dfa::DFA>& dfas, antlr4::atn::PredictionContextCache& cache)
      : LexerATNSimulator(&lexer, lexer.getATN(), dfas, cache) {}

  void write(antlr4::CharStream& input, std::ostream& out) {
    numberOf(ERROR.get());
    numberOf(addDFAState(computeStartState(&input, atn.modeToStartState[0]).release()));
    out << "#include \"grammar/scanner.h\"\nnamespace ptxopt::grammar {\nconstexpr ScannerState kStates[] = {{},\n";
    for (size_t index = 1; index < states_.size(); ++index) {
      DFAState* state = states_[index];
      out << "{{";
      for (size_t byte = 0; byte < 256; ++byte) out << numberOf(computeTargetState(&input, state, byte)) << ',';
      out << "},";
      if (!state->isAcceptState) {
        out << "ScannerState::kNoToken";
      } else if (state->lexerActionExecutor != nullptr) {
        out << "ScannerState::kSkipped";
      } else {
        out << state->prediction;
      }
      out << "},\n";
    }
    out << "};\nconst ScannerState* const kScannerStates = kStates;\n}\n";
  }

 private:
  size_t numberOf(DFAState* state) {
    const auto [entry, isNew] = numbers_.try_emplace(state, states_.size());
    if (isNew) states_.push_back(state);
    return entry->second;
  }

  std::vector<DFAState*> states_;
  std::map<DFAState*, size_t> numbers_;
};

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw std::invalid_argument("usage: make_scanner_table OUTPUT");
  antlr4::ANTLRInputStream input;
  ptxopt::grammar::PtxLexer lexer(&input);
  std::vector<antlr4::dfa::DFA> dfas;
  dfas.emplace_back(lexer.getATN().getDecisionState(0), 0);
  antlr4::atn::PredictionContextCache cache;
  std::ofstream out(argv[1]);
  Expander(lexer, dfas, cache).write(input, out);
  return out.flush() ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
