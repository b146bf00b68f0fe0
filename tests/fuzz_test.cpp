#include <doctest/doctest.h>

#include "grammar/reader.h"
#include "tests/fuzz/campaign.h"
#include "tests/fuzz/generator.h"
#include "tests/support/rewrite.h"

namespace ptxopt::tests {

TEST_CASE("generated programs are valid and defined") {
  for (uint64_t seed = 0; seed < 200; ++seed) {
    const std::string ptx = generateProgram(seed);
    INFO(ptx);
    CHECK(behaviourChange(ptx, ptx, {}, 4) == "");
    if (seed % 4 == 0) CHECK_NOTHROW((void)ptxasFor(ptx).assemble(ptx));
  }
  CHECK(generateProgram(7) == generateProgram(7));
  CHECK(generateProgram(7) != generateProgram(8));
}

TEST_CASE("random programs survive random pipelines") {
  constexpr uint64_t kPrograms = 3000;
  const Campaign campaign;
  uint64_t compared = 0;
  for (uint64_t seed = 0; seed < kPrograms; ++seed) {
    Trial trial = campaign.trial(seed);
    trial.assembles = seed % 50 == 0;
    const Outcome outcome = run(trial);
    if (outcome.compared) ++compared;
    REQUIRE_MESSAGE(outcome.problem.empty(), "./dev fuzz --programs 1 --seed ", seed, " shrinks: ", outcome.problem);
  }
  CHECK(compared > kPrograms / 2);
}

TEST_CASE("a wrong pass is caught, and its failure shrinks to a few lines") {
  const auto dropNegations = [](passes::PassContext& context) {
    for (ir::Statement& statement : context.function.body) {
      if (!statement.is(ir::Opcode::Not)) continue;
      statement.mnemonic = &context.module.mnemonics["mov" + statement.mnemonic->text.substr(3)];
      statement.edited = context.function.changed = true;
    }
  };
  Trial trial{.options = {.passes = {{.name = "wrong", .run = dropNegations}}}, .hasDefaultPasses = false};
  for (uint64_t seed = 0; seed < 100 && (seed == 0 || run(trial).problem.empty()); ++seed) {
    trial.ptx = generateProgram(seed);
  }
  const Trial smallest = shrink(trial);
  CHECK(run(smallest).problem.starts_with("miscompiled"));
  CHECK(grammar::read(smallest.ptx)->functions[0].body.size() < grammar::read(trial.ptx)->functions[0].body.size());
  CHECK(smallest.ptx.find("not.") != std::string::npos);
}

}  // namespace ptxopt::tests
