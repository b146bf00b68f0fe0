// Proves with Z3 that what the passes emit for each bit and float case is equal to its input.
#include <doctest/doctest.h>

#include <cstdlib>
#include <random>

#include "driver/files.h"
#include "ir/evaluator.h"
#include "tests/proofs/semantics.h"
#include "tests/proofs/symbolic.h"
#include "tests/support/case_file.h"
#include "tests/support/files.h"

namespace ptxopt::tests {
namespace {

// PTX_OPT_PROOF_EFFORT gives the solver more of its steps for each proof.
unsigned effort() {
  const char* given = std::getenv("PTX_OPT_PROOF_EFFORT");  // NOLINT(concurrency-mt-unsafe)
  return given != nullptr ? static_cast<unsigned>(std::stoul(given)) : 4'000'000;
}

// A proof is worth no more than its formulas, so each is held against the evaluator.
void checkFormula(const ir::Mnemonic& mnemonic) {
  constexpr auto kEdges = std::to_array<uint64_t>({0, 1, 8, 31, 0x7f, 0x80, 0x7c01, 0x7f81, 0x8000, 0x007fffff,
                                                   0x00800000, 0x7f800000, 0x7fc00001, 0x80000000, ~uint64_t{0}});
  z3::context context;
  std::mt19937_64 random(1);  // NOLINT(cert-msc32-c, cert-msc51-cpp)
  const bool hasMore =
      mnemonic.text.ends_with("x2.f32") || mnemonic.text.ends_with("8.s32.b32") || mnemonic.has(ir::Modifier::Or);
  const unsigned slots = mnemonic.requiredSlots + (hasMore ? 1 : 0) + (mnemonic.has(ir::Modifier::Pack) ? 1 : 0);
  for (int sample = 0; sample < 60; ++sample) {
    std::vector<uint64_t> numbers;
    std::vector<z3::expr> sources;
    for (unsigned slot = 1; slot < slots; ++slot) {
      const unsigned width = ir::bitWidth(mnemonic.slotType(slot));
      numbers.push_back((random() % 2 == 0 ? random() : kEdges.at(random() % kEdges.size())) & ir::lowMask(width));
      sources.push_back(context.bv_val(numbers.back(), width));
    }
    INFO(mnemonic.text, " on sample ", sample);
    CHECK(formulaOf(mnemonic, sources).simplify().get_numeral_uint64() ==
          ir::evaluate(mnemonic, numbers).value_or(ir::Evaluation{}).value);
  }
}

}  // namespace

TEST_CASE("Z3 proves the bit and float rules") {
  std::set<std::string> mnemonics;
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
      CHECK(proof.verdict != Proof::Verdict::Refuted);
      if (proof.verdict == Proof::Verdict::Unknown) unknown += ' ' + path.stem().string();
      if (proof.verdict != Proof::Verdict::Proved) continue;
      ++proved;
      mnemonics.merge(proof.mnemonics);
      for (const auto& [name, count] : result.counts()) provedRules.insert(name);
    }
  }
  MESSAGE("proved: ", proved, " cases; unknown:", unknown.empty() ? " none" : unknown);
  for (const std::string_view rule :
       {"bits.shuffles", "bits.dot-products", "bits.distance-sums", "bits.saturating-packs", "bits.rotates",
        "float.flushes", "float.min-max", "float.xorsign", "float.narrowed", "float.pairs"}) {
    CHECK_MESSAGE(provedRules.contains(rule), rule, " has no proved case");
  }
  for (const std::string& mnemonic : mnemonics) checkFormula(ir::Mnemonic(mnemonic));
}

TEST_CASE("Z3 refutes wrong float rewrites, and gives up without claiming a proof") {
  for (const std::string name : {"fp_flush_inputs_only", "fp_nan_test_on_one_operand", "fp_select_is_not_min"}) {
    const std::string right = driver::readFile(sourcePath("tests/traps/kernels/" + name + ".ptx"));
    const std::string wrong = driver::readFile(sourcePath("tests/traps/wrong/" + name + ".ptx"));
    INFO(name);
    CHECK(proveEqual(right, wrong, false, effort()).verdict == Proof::Verdict::Refuted);
    CHECK(proveEqual(right, wrong, false, 1).verdict == Proof::Verdict::Unknown);
  }
}

}  // namespace ptxopt::tests
