// Prints ir/cost_table.inc: for each primitive, the SASS that one more use of it adds to a loop.
#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <iostream>

#include "driver/ptxas.h"
#include "ir/cost.h"

namespace {

using namespace ptxopt;

constexpr std::array kArchitectures{75U, 80U, 90U, 100U, 120U};
constexpr unsigned kFewLanes = 4;
constexpr unsigned kManyLanes = 12;

// `step` runs once in each lane, on that lane's a, b, c (32 bits) and x, y (64 bits); # stands for its number.
// Whatever it needs only to keep its results alive is `scaffold`, which is measured too and subtracted.
struct Benchmark {
  std::string_view name;
  std::string_view step;
  std::string_view scaffold;
  double uses = 1;
};

constexpr std::string_view kSelect32 = "selp.b32 a#, b#, a#, q; selp.b32 b#, c#, b#, r; selp.b32 c#, a#, c#, q;";
constexpr std::string_view kSelect64 = "selp.b64 x#, y#, x#, q; selp.b64 y#, x#, y#, r;";

// In the order of ir::Primitive.
constexpr auto kBenchmarks = std::to_array<Benchmark>({
    {.name = "Add32", .step = "add.u32 a#, a#, b#;"},
    {.name = "Add64", .step = "add.u64 x#, x#, y#;"},
    {.name = "AddCarry32", .step = "addc.cc.u32 a#, a#, b#;"},
    {.name = "AddCarry64", .step = "addc.cc.u64 x#, x#, y#;"},
    {.name = "StartChain64", .step = "add.cc.u64 x#, x#, y#; addc.u32 a#, a#, b#;", .scaffold = "add.u32 a#, a#, b#;"},
    {.name = "Compare32",
     .step = "setp.lt.u32 p, a#, c#; selp.b32 a#, b#, a#, p; selp.b32 b#, c#, b#, r; selp.b32 c#, a#, c#, q;",
     .scaffold = kSelect32},
    {.name = "Compare64",
     .step = "setp.lt.u64 p, x#, y#; selp.b32 s, b#, c#, p; mul.lo.u32 a#, a#, s; mul.wide.u32 x#, a#, n; mul.lo.u32 "
             "b#, b#, b#;",
     .scaffold = "selp.b32 s, b#, c#, q; mul.lo.u32 a#, a#, s; mul.wide.u32 x#, a#, n; mul.lo.u32 b#, b#, b#;"},
    {.name = "Select32", .step = kSelect32, .uses = 3},
    {.name = "Select64", .step = kSelect64, .uses = 2},
    {.name = "Logic32", .step = "xor.b32 a#, a#, b#;"},
    {.name = "Shift32", .step = "shf.r.wrap.b32 a#, a#, b#, 13;"},
    {.name = "MulLo32", .step = "mul.lo.u32 a#, a#, b#;"},
    {.name = "MulHi32", .step = "mul.hi.u32 a#, a#, b#;"},
    {.name = "MulWide", .step = "mov.b64 {s, t}, x#; mul.wide.u32 x#, s, t;"},
    {.name = "MadCarryPair",
     .step = "mov.b64 {s, t}, x#; madc.lo.cc.u32 s, c#, n, s; madc.hi.cc.u32 t, c#, n, t; mov.b64 x#, {s, t};"},
    {.name = "MadCarryHalf", .step = "madc.hi.cc.u32 a#, c#, n, a#; madc.lo.cc.u32 b#, b#, n, b#;", .uses = 2},
    {.name = "MulLo64", .step = "mul.lo.u64 x#, x#, y#;"},
    {.name = "MulLo64OfWords",
     .step = "shr.u64 v, x#, 32; and.b64 w, y#, 0xffffffff; mad.lo.u64 y#, v, w, x#; "
             "shr.u64 v, y#, 32; and.b64 w, x#, 0xffffffff; mad.lo.u64 x#, v, w, y#;",
     .uses = 2},
    {.name = "MulHi64", .step = "mul.hi.u64 x#, x#, y#;"},
    {.name = "SignedMulHi64", .step = "mul.hi.s64 x#, x#, y#;"},
    {.name = "Min64", .step = "min.u64 x#, x#, y#; xor.b64 y#, y#, x#;", .scaffold = "xor.b64 y#, y#, x#;"},
});
static_assert(kBenchmarks.size() == static_cast<size_t>(ir::Primitive::Count));

std::string inEachLane(std::string_view text, unsigned lanes) {
  std::string all;
  for (unsigned lane = 0; lane < lanes; ++lane) {
    for (const char letter : text) all += letter == '#' ? std::to_string(lane) : std::string(1, letter);
    all += '\n';
  }
  return all;
}

std::string kernel(size_t number, std::string_view step, unsigned lanes) {
  const auto access = [&](std::string_view pattern) {
    std::string text;
    for (const std::string_view name : {"a#", "b#", "c#", "x#", "y#"}) {
      text += fmt::format(fmt::runtime(pattern), name[0] < 'x' ? 32 : 64, name) + "add.u64 at, at, 8;";
    }
    return inEachLane(text, lanes);
  };
  return fmt::format(R"(.visible .entry k{}(.param .u64 data) {{
.reg .b32 a<16>, b<16>, c<16>, n, s, t; .reg .b64 x<16>, y<16>, v, w, at; .reg .pred p, q, r;
ld.param.u64 at, [data]; mov.u32 n, %tid.x; mad.wide.u32 at, n, 1024, at;
{}
ld.global.u32 n, [at];
LOOP: .pragma "nounroll";
setp.lt.u32 q, n, 9; setp.gt.u32 r, n, 5; add.cc.u32 s, n, n;
{}
sub.u32 n, n, 1; setp.ne.u32 p, n, 0; @p bra LOOP;
{}
ret;
}}
)",
                     number, access("ld.global.b{} {}, [at];"), inEachLane(step, lanes),
                     access("st.global.b{} [at], {};"));
}

// ptxas also spells moves, additions and shifts as IMAD, to spread them over both pipes.
bool isMultiply(std::string_view mnemonic) {
  return mnemonic == "IMAD" || mnemonic.starts_with("IMAD.WIDE") || mnemonic.starts_with("IMAD.HI");
}

// All kernels go through ptxas together, which is much quicker.
std::vector<ir::Cost> measure(unsigned arch) {
  std::string module = ".version 7.8\n.target sm_75\n.address_size 64\n";
  std::vector<std::pair<size_t, double>> weights;
  for (size_t index = 0; index < kBenchmarks.size(); ++index) {
    const Benchmark& benchmark = kBenchmarks.at(index);
    const double perUse = 1 / (benchmark.uses * (kManyLanes - kFewLanes));
    for (const auto& [step, weight] : {std::pair(benchmark.step, perUse), std::pair(benchmark.scaffold, -perUse)}) {
      for (const unsigned lanes : {kFewLanes, kManyLanes}) {
        if (step.empty()) continue;
        module += kernel(weights.size(), step, lanes);
        weights.emplace_back(index, lanes == kManyLanes ? weight : -weight);
      }
    }
  }
  std::vector<ir::Cost> costs(kBenchmarks.size());
  for (const auto& function : driver::Ptxas{.arguments = {fmt::format("-arch=sm_{}", arch)}}.sass(module)) {
    const auto [index, weight] = weights.at(std::stoul(function.name.substr(1)));
    for (const auto& instruction : function.instructions) {
      if (instruction.inLoop) costs[index] += ir::Cost{1, isMultiply(instruction.mnemonic()) ? 1.0 : 0.0} * weight;
    }
  }
  return costs;
}

}  // namespace

int main() try {
  fmt::print("// Written by `./dev calibrate`: {{instructions, multiplies}} for each primitive.\n");
  for (const unsigned arch : kArchitectures) {
    fmt::print("{{{}, {{{{\n", arch);
    const std::vector<ir::Cost> costs = measure(arch);
    for (size_t index = 0; index < costs.size(); ++index) {
      fmt::print("    {{{:.2f}, {:.2f}}},  // {}\n", costs[index].instructions, std::abs(costs[index].multiplies),
                 kBenchmarks.at(index).name);
    }
    fmt::print("}}}}}},\n");
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
