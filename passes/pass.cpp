#include "passes/pass.h"

namespace ptxopt::passes {

void PassContext::remark(bool applied, ir::Position position, std::string message) const {
  if (!options.remarks) return;
  // A statement that a pass made stands for the nearest one before it.
  while (position > 0 && function.body[position].source.empty()) --position;
  const uint32_t offset = std::max(function.body[position].source.begin, function.bodySource.begin);
  findings.remarks.push_back({.applied = applied, .offset = offset, .message = std::move(message)});
}

bool PassContext::isDescribed(ir::Position position) const {
  while (position > 0 && function.body[position - 1].kind == ir::Statement::Kind::Location) --position;
  if (position == 0 || function.body[position - 1].kind != ir::Statement::Kind::Pragma) return false;
  const std::string_view pragma = function.body[position - 1].source.in(module.source);
  return !pragma.empty() && pragma.find("nounroll") == std::string_view::npos;
}

bool PassRunner::run(Pass pass) {
  ir::Analyses& analyses = analyses_ ? *analyses_ : analyses_.emplace(function_);
  Rewriter rewriter(module_, function_, analyses);
  PassContext context{.module = module_,
                      .function = function_,
                      .options = options_,
                      .analyses = analyses,
                      .rewriter = rewriter,
                      .findings = findings_};
  pass(context);
  const bool changed = rewriter.commit();
  if (changed) analyses_.reset();
  return changed;
}

}  // namespace ptxopt::passes
