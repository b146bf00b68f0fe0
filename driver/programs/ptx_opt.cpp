#include <fstream>
#include <iostream>
#include <sstream>

#include "driver/pass_table.h"
#include "grammar/reader.h"
#include "ir/printer.h"

int main(int argc, char** argv) try {
  using namespace ptxopt;
  std::ostringstream text;
  text << std::ifstream(argv[1]).rdbuf();
  const auto module = grammar::read(std::move(text).str());
  const passes::PassOptions options{.arch = 90};
  for (ir::Function& function : module->functions) {
    if (argc > 2 || module->target.debug || !function.hasBody() || !function.understood) continue;
    passes::Findings findings;
    passes::PassRunner runner(*module, function, options, findings);
    for (const driver::PassInfo& pass : driver::allPasses()) runner.run(pass.run);
  }
  std::cout << ir::print(*module);
  return 0;
} catch (const ptxopt::grammar::ReadError& error) {
  std::cerr << argv[1] << ':' << error.line << ':' << error.column << ": " << error.what() << '\n'
            << error.sourceLine << '\n';
  return 1;
}
