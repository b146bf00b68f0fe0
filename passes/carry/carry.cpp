// Replaces each region by cheaper code for the same words. The new code is written where its results are first
// needed, so that loads and stores in the middle of a sum keep their places.
#include "passes/carry/carry.h"

#include <spdlog/fmt/fmt.h>

#include "passes/carry/extract.h"
#include "passes/carry/flag_liveness.h"
#include "passes/carry/regions.h"
#include "passes/carry/resynthesize.h"

namespace ptxopt::passes {
namespace {

using namespace carry;
using ir::kNone;
using ir::Operand;
using ir::Position;
using ir::Statement;
using Status = Solution::Status;

constexpr size_t kMaxRegion = 12000;
constexpr size_t kLeastPart = 64;

class CarryPass {
 public:
  explicit CarryPass(PassContext& context)
      : context_(context),
        body_(context.function.body),
        values_(context.analyses.values()),
        liveFlags_(context.function, context.analyses.flow()) {}

  // A region whose sums grow too large is taken in parts.
  void run(std::span<const Position> region) {
    size_t limit = kMaxRegion;
    while (!region.empty()) {
      const size_t size = wholeChainsWithin(region, limit);
      const size_t fitting = size > limit ? size : rewrite(region.first(size));
      if (fitting < size) {
        limit = std::max<size_t>(fitting, 1);
        continue;
      }
      region = region.subspan(size);
      limit = std::min(kMaxRegion, limit + (limit / 8) + 1);
    }
  }

 private:
  // The most instructions up to `limit` that end between two chains. More than `limit` if the first chain is longer.
  [[nodiscard]] size_t wholeChainsWithin(std::span<const Position> region, size_t limit) const {
    if (region.size() <= limit) return region.size();
    const auto endsChain = [&](size_t size) {
      const Position writer = liveFlags_.writerAfter(region[size] - 1);
      return !std::ranges::binary_search(region.first(size), writer);
    };
    for (size_t size = limit; size > 0; --size) {
      if (endsChain(size)) return size;
    }
    size_t size = limit + 1;
    while (size < region.size() && !endsChain(size)) ++size;
    return size;
  }

  // New chains may not go where another chain's carry is live, into a call, or between a .pragma and its load.
  [[nodiscard]] bool admitsCode(Position position, std::span<const Position> region, Position definition) const {
    if (position < body_.size() && body_[position].scope > body_[definition].scope && body_[position].isInstruction()) {
      return false;
    }
    if (body_[position - 1].kind == Statement::Kind::Pragma) return false;
    const Position writer = liveFlags_.writerAfter(position - 1);
    if (writer == FlagLiveness::kDead) return true;
    return writer != FlagLiveness::kElsewhere &&
           (std::ranges::binary_search(region, writer) || context_.rewriter.isEdited(writer));
  }

  bool settleDeadlines(Extract& extracted, std::span<const Position> region) const {
    for (Extract::Output& output : extracted.outputs) {
      const Position definition = values_[output.value].position;
      for (; !admitsCode(output.deadline, region, definition); --output.deadline) {
        if (output.deadline == definition + 1) return false;
      }
    }
    std::ranges::stable_sort(extracted.outputs, {}, &Extract::Output::deadline);
    return true;
  }

  // A register that is written once can be read from then on. Any other is copied where the region first reads it.
  [[nodiscard]] bool isReadInPlace(ir::ValueId value) const {
    return values_.isAssignedOnce(values_[value].reg) && !context_.rewriter.isEdited(values_[value].position);
  }

  [[nodiscard]] Position releaseOf(const Extract::Input& input) const {
    if (!isReadInPlace(input.value)) return input.firstUse;
    const ir::Value& value = values_[input.value];
    return value.block == context_.analyses.flow().blockOf(input.firstUse) ? value.position + 1 : 0;
  }

  // Returns the region's size, or else how much of it to try next.
  size_t rewrite(std::span<const Position> region) {
    Extract extracted = extract(region, context_.function, context_.analyses, context_.module.mnemonics);
    if (!settleDeadlines(extracted, region)) {
      context_.remark(false, region.front(), "sum left alone: it lies inside another chain, whose carry is live");
      return region.size();
    }
    Problem problem{.code = extracted.code,
                    .mnemonics = context_.module.mnemonics,
                    .target = context_.target(),
                    .arch = context_.options.arch,
                    .runnerUp = context_.options.carryRunnerUp};
    for (const Extract::Input& input : extracted.inputs) {
      problem.inputs.push_back(
          {.reg = input.reg, .known = context_.analyses.knownBits()[input.value], .release = releaseOf(input)});
    }
    for (const Extract::Output& output : extracted.outputs) {
      problem.outputs.push_back(output.reg);
      problem.places.push_back({.width = extracted.code.widths[output.reg], .deadline = output.deadline});
    }

    Solution solution = resynthesize(problem);
    if (solution.status == Status::TooLarge) return extracted.members[solution.liftedStatements - 1];
    if (solution.status == Status::Unproved) {
      context_.count("carry.unproved");
      // Its parts may fare better.
      if (region.size() > kLeastPart) return region.size() / 2;
      context_.remark(false, region.front(), "sum left alone: the new code could not be proved equal to it");
    }
    if (solution.status == Status::NoGain && solution.after.instructions > 0 &&
        solution.after.instructions < solution.before.instructions) {
      context_.remark(
          false, region.front(),
          fmt::format("sum left alone: carry chains would save too little, about {:.0f} of {:.0f} SASS instructions",
                      solution.before.instructions - solution.after.instructions, solution.before.instructions));
    }
    if (solution.status != Status::Proved) return region.size();
    context_.count("carry.sums");
    context_.remark(true, region.front(),
                    fmt::format("sum rewritten as carry chains, from about {:.0f} SASS instructions to {:.0f}",
                                solution.before.instructions, solution.after.instructions));
    install(solution.lowered, extracted);
    for (const Position position : region) context_.rewriter.erase(position);
    return region.size();
  }

  void install(Lowered& lowered, const Extract& extracted) {
    Rewriter& rewriter = context_.rewriter;
    const std::vector<uint8_t>& widths = lowered.code.widths;
    std::vector<ir::RegisterId> registers(widths.size(), kNone);
    for (const Extract::Input& input : extracted.inputs) {
      const Operand source = Operand::reg(values_[input.value].reg);
      const unsigned width = widths[input.reg];
      const Operand copy = isReadInPlace(input.value) ? source : rewriter.temporary(width);
      registers[input.reg] = copy.id;
      if (copy.id == source.id) continue;
      rewriter.insertBefore(input.firstUse, rewriter.make(moveOf(width), {copy, source}));
    }
    for (size_t index = 0; index < lowered.outputs.size(); ++index) {
      registers[lowered.outputs[index]] = values_[extracted.outputs[index].value].reg;
    }
    for (size_t index = 0; index < lowered.code.statements.size(); ++index) {
      Statement& statement = lowered.code.statements[index];
      for (Operand& operand : statement.operands) {
        if (!operand.isRegister()) continue;
        if (registers[operand.id] == kNone) registers[operand.id] = rewriter.temporary(widths[operand.id]).id;
        operand.id = registers[operand.id];
      }
      rewriter.insertBefore(lowered.positions[index], std::move(statement));
    }
  }

  PassContext& context_;
  const std::vector<Statement>& body_;
  const ir::Values& values_;
  FlagLiveness liveFlags_;
};

}  // namespace

void rebuildCarries(PassContext& context) {
  if (!context.target().supports(ir::gates::kMultiplyCarry)) return;
  const std::vector<Region> regions = findRegions(context.function, context.analyses);
  if (regions.empty()) return;
  CarryPass pass(context);
  for (const Region& region : regions) pass.run(region);
}

}  // namespace ptxopt::passes
