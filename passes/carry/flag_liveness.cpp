#include "passes/carry/flag_liveness.h"

#include <numeric>

namespace ptxopt::passes::carry {

FlagLiveness::FlagLiveness(const ir::Function& function, const ir::ControlFlow& flow)
    : writers_(function.body.size(), kDead) {
  const std::vector<ir::Statement>& body = function.body;
  std::vector<bool> isLiveOut(flow.blocks().size());
  std::vector<ir::BlockId> work(flow.blocks().size());
  std::iota(work.begin(), work.end(), 0);
  while (!work.empty()) {
    const ir::BlockId id = work.back();
    work.pop_back();
    bool isLive = isLiveOut[id];
    for (ir::Position position = flow[id].end; position-- > flow[id].begin;) {
      if (isLive) writers_[position] = kElsewhere;
      const ir::Statement& statement = body[position];
      if (!statement.isInstruction()) continue;
      const bool overwrites = statement.mnemonic->writesCarry && !statement.isGuarded() && !statement.opaque;
      isLive = statement.mnemonic->readsCarry || (isLive && !overwrites);
    }
    for (const ir::BlockId predecessor : flow[id].predecessors) {
      if (!isLive || isLiveOut[predecessor]) continue;
      isLiveOut[predecessor] = true;
      work.push_back(predecessor);
    }
  }

  for (const ir::Block& block : flow.blocks()) {
    ir::Position writer = kElsewhere;
    for (ir::Position position = block.begin; position < block.end; ++position) {
      if (body[position].isInstruction() && body[position].mnemonic->writesCarry) writer = position;
      if (writers_[position] != kDead) writers_[position] = writer;
    }
  }
}

}  // namespace ptxopt::passes::carry
