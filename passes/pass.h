// What a pass is given. A pass is a function `void (PassContext&)` that asks the rewriter for its edits.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "ir/analyses.h"
#include "passes/rewriter.h"

namespace ptxopt::passes {

struct PassOptions {
  unsigned arch = 0;  // The GPU that costs are estimated for: 90 for sm_90.
  unsigned assumedAlignment = 0;
  bool relaxedNans = false;
  unsigned carryRunnerUp = 0;  // For checking the estimate: take the candidate so many places behind its choice.
  bool remarks = false;
};

struct Remark {
  bool applied = false;
  uint32_t offset = 0;  // In the module's source.
  std::string message;
};

// What the passes have to say about one function.
struct Findings {
  std::map<std::string_view, uint64_t> counts;  // By names such as "carry.sums", which are string literals.
  std::vector<Remark> remarks;
};

struct PassContext {
  [[nodiscard]] const ir::Target& target() const { return module.target; }
  void count(std::string_view name, uint64_t amount = 1) const { findings.counts[name] += amount; }
  // Says what was rewritten at a statement, or what nearly was and why not.
  void remark(bool applied, ir::Position position, std::string message) const;

  [[nodiscard]] bool isReachable(ir::Position position) const {
    return analyses.flow()[analyses.flow().blockOf(position)].isReachable();
  }
  // Whether a .pragma before the statement describes it, so that it has to stay as it is.
  [[nodiscard]] bool isDescribed(ir::Position position) const;
  [[nodiscard]] Term term(ir::Position position, size_t operand) const {
    return {function, analyses.values(), position, operand};
  }
  // Whether the statement is not yet edited, and a new spelling of it cannot change what ptxas fuses.
  [[nodiscard]] bool canRewrite(ir::Position position) const {
    return !rewriter.isEdited(position) && !analyses.fusion().touchesProduct(position);
  }

  ir::Module& module;  // Other threads work on its other functions.
  ir::Function& function;
  const PassOptions& options;
  ir::Analyses& analyses;
  Rewriter& rewriter;
  Findings& findings;
};

using Pass = void (*)(PassContext&);

// Runs passes over one function, and keeps its analyses for as long as they hold.
class PassRunner {
 public:
  PassRunner(ir::Module& module, ir::Function& function, const PassOptions& options, Findings& findings)
      : module_(module), function_(function), options_(options), findings_(findings) {}

  // Returns whether the function changed.
  bool run(Pass pass);

 private:
  ir::Module& module_;
  ir::Function& function_;
  const PassOptions& options_;
  Findings& findings_;
  std::optional<ir::Analyses> analyses_;
};

}  // namespace ptxopt::passes
