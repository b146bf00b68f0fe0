// Proves with Z3 that what the passes emit for each bit and float case is equal to its input.
#include <doctest/doctest.h>

#include <cstdlib>

#include "driver/equivalence/patterns.h"
#include "driver/files.h"
#include "ir/evaluator.h"
#include "ir/soft_float.h"
#include "tests/proofs/semantics.h"
#include "tests/proofs/symbolic.h"
#include "tests/support/case_file.h"
#include "tests/support/files.h"
#include "tests/support/snippets.h"

namespace ptxopt::tests {
namespace {

// PTX_OPT_PROOF_EFFORT gives the solver more of its steps for each proof.
unsigned effort() {
  const char* given = std::getenv("PTX_OPT_PROOF_EFFORT");  // NOLINT(concurrency-mt-unsafe)
  return given != nullptr ? static_cast<unsigned>(std::stoul(given)) : 50'000'000;
}

// Boundary values, and often one next to the previous operand or to its negation.
uint64_t operandFor(ir::Type type, uint64_t previous, equivalence::Random& random) {
  const unsigned width = ir::bitWidth(type);
  if (random.oneIn(4)) return random.bits();
  if (random.oneIn(4)) return (previous ^ (random.below(2) << (width - 1))) + random.below(3);
  if (!ir::isFloat(type)) return equivalence::boundaryWord(random, width, {});
  const uint64_t low = equivalence::boundaryFloat(random, type);
  return low | (equivalence::boundaryFloat(random, type) << ir::FloatFormat::of(type).width());
}

// A proof is worth no more than its formulas, so each is held against the evaluator.
void checkFormula(const ir::Mnemonic& mnemonic, size_t sourceCount) {
  Solver solver(effort());
  std::vector<z3::expr> sources;
  for (unsigned slot = 1; slot <= sourceCount; ++slot) {
    const std::string name = std::to_string(slot);
    const z3::expr wide = z3::concat(solver.unknownWord("high" + name), solver.unknownWord("low" + name));
    sources.push_back(resized(wide, ir::bitWidth(mnemonic.slotType(slot))));
  }
  const z3::expr formula = formulaOf(solver, mnemonic, sources);
  for (uint64_t seed = 0; seed < 1000; ++seed) {
    equivalence::Random random(seed);
    std::vector<uint64_t> numbers;
    z3::model sample(solver.context());
    for (unsigned slot = 1; slot <= sourceCount; ++slot) {
      numbers.push_back(operandFor(mnemonic.slotType(slot), numbers.empty() ? 0 : numbers.back(), random));
      assignWord(sample, solver.unknownWord("high" + std::to_string(slot)), numbers.back() >> 32);
      assignWord(sample, solver.unknownWord("low" + std::to_string(slot)), numbers.back());
    }
    const uint64_t expected = ir::evaluate(mnemonic, numbers).value_or(ir::Evaluation{}).value;
    REQUIRE_MESSAGE(sample.eval(formula).get_numeral_uint64() == expected, mnemonic.text, " with seed ", seed);
  }
}

}  // namespace

TEST_CASE("Z3 proves the bit and float rules") {
  Instructions instructions;
  std::set<std::string_view> provedRules;
  unsigned proved = 0;
  std::string unknown;
  for (const char* family : {"tests/cases/bits", "tests/cases/float"}) {
    for (const auto& path : filesUnder(sourcePath(family), ".ptx")) {
      const CaseFile file(path);
      const driver::Result result = driver::optimize(file.ptx, file.options);
      if (result.text == file.ptx) continue;
      INFO(path.filename().string());
      Proof proof = proveEqual(file.ptx, result.text, file.options.passOptions.relaxedNans, effort());
      CHECK(proof.answer != Answer::Refuted);
      if (proof.answer == Answer::Unknown) unknown += ' ' + path.stem().string();
      if (proof.answer != Answer::Proved) continue;
      ++proved;
      instructions.merge(proof.instructions);
      for (const auto& [name, count] : result.counts()) provedRules.insert(name);
    }
  }
  MESSAGE("proved: ", proved, " cases; unknown:", unknown.empty() ? " none" : unknown);
  for (const std::string_view rule :
       {"bits.shuffles", "bits.dot-products", "bits.distance-sums", "bits.saturating-packs", "bits.rotates",
        "bits.word-logic", "float.flushes", "float.min-max", "float.xorsign", "float.narrowed", "float.pairs"}) {
    CHECK_MESSAGE(provedRules.contains(rule), rule, " has no proved case");
  }
  for (const auto& [mnemonic, sourceCount] : instructions) checkFormula(ir::Mnemonic(mnemonic), sourceCount);
}

TEST_CASE("Z3 refutes wrong float rewrites, and gives up without claiming a proof") {
  for (const std::string name : {"fp_flush_inputs_only", "fp_nan_test_on_one_operand", "fp_select_is_not_min"}) {
    const std::string right = driver::readFile(sourcePath("tests/traps/kernels/" + name + ".ptx"));
    const std::string wrong = driver::readFile(sourcePath("tests/traps/wrong/" + name + ".ptx"));
    INFO(name);
    CHECK(proveEqual(right, wrong, false, effort()).answer == Answer::Refuted);
    CHECK(proveEqual(right, wrong, false, 1).answer == Answer::Unknown);
  }
}

TEST_CASE("Z3 finds the rare inputs on which an fma of halves differs when rounded twice") {
  const auto kernel = [](const std::string& fma) {
    return kernelWith("mov.b32 {%h1, %h2}, %r1; mov.b32 {%h3, _}, %r2;" + fma + "st.global.b16 [%out], %h0;");
  };
  const std::string twice = kernel(
      "cvt.f32.f16 %r5, %h1; cvt.f32.f16 %r6, %h2; cvt.f32.f16 %r7, %h3;"
      "fma.rn.f32 %r8, %r5, %r6, %r7; cvt.rn.f16.f32 %h0, %r8;");
  CHECK(proveEqual(twice, kernel("fma.rn.f16 %h0, %h1, %h2, %h3;"), false, effort()).answer == Answer::Refuted);
}

}  // namespace ptxopt::tests
