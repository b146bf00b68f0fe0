#include "ir/cost.h"

#include <array>
#include <cstddef>

namespace ptxopt::ir {
namespace {

struct Measured {
  unsigned arch;
  std::array<Cost, static_cast<size_t>(Primitive::Count)> costs;
};

constexpr auto kMeasured = std::to_array<Measured>({
#include "ir/cost_table.inc"
});

}  // namespace

Cost costOf(Primitive primitive, unsigned arch) {
  const Measured* nearest = kMeasured.data();
  for (const Measured& measured : kMeasured) {
    if (measured.arch <= arch) nearest = &measured;
  }
  return nearest->costs.at(static_cast<size_t>(primitive));
}

}  // namespace ptxopt::ir
