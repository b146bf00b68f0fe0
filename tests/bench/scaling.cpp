// Ten times the input may cost at most 15 times the time and memory, and bad input must be refused quickly.
#include <spdlog/fmt/fmt.h>

#include <array>

#include "driver/files.h"
#include "grammar/reader.h"
#include "tests/bench/sass_counts.h"
#include "tests/bench/sections.h"
#include "tests/bench/usage.h"
#include "tests/support/table.h"

namespace ptxopt::tests {
namespace {

constexpr std::string_view kHeader = ".version 8.0\n.target sm_80\n.address_size 64\n";

// In `part`, {0} counts from 1, {1} is one less, and {2} and {3} are four and eight times as much.
std::string repeated(std::string_view part, size_t count) {
  std::string text;
  for (size_t index = 1; index <= count; ++index) {
    text += fmt::format(fmt::runtime(part), index, index - 1, 4 * index, 8 * index);
  }
  return text;
}

// %a0 and %c0 are set before the parts, and the last %a and %c are stored after them.
std::string kernel(std::string_view part, size_t count) {
  return fmt::format(R"({0}.visible .entry k(.param .u64 .ptr .global .align 16 p)
{{
.reg .b64 %base;
.reg .b32 %a<{1}>, %b<{1}>, %c<{1}>, %s<{1}>, %t<{1}>, %u<{1}>, %v<{1}>;
.reg .pred %p<{1}>, %q<{1}>;
ld.param.u64 %base, [p];
ld.global.v2.u32 {{%a0, %c0}}, [%base];
{2}st.global.v2.u32 [%base], {{%a{3}, %c{3}}};
ret;
}}
)",
                     kHeader, count + 1, repeated(part, count), count);
}

std::string longSum(size_t instructions) {
  return kernel(R"(ld.global.v2.u32 {{%u{0}, %b{0}}}, [%base+{3}];
add.u32 %s{0}, %u{0}, %b{0};
setp.lt.u32 %p{0}, %s{0}, %b{0};
selp.u32 %t{0}, 1, 0, %p{0};
add.u32 %a{0}, %s{0}, %c{1};
setp.lt.u32 %q{0}, %a{0}, %s{0};
selp.u32 %v{0}, 1, 0, %q{0};
add.u32 %c{0}, %t{0}, %v{0};
st.global.u32 [%base+{2}], %a{0};
)",
                instructions / 9);
}

std::string accumulation(size_t instructions) {
  return kernel(R"(mul.lo.u32 %b{0}, %c0, {0};
add.u32 %a{0}, %a{1}, %b{0};
setp.lt.u32 %p{0}, %a{0}, %b{0};
selp.u32 %t{0}, 1, 0, %p{0};
add.u32 %c{0}, %c{1}, %t{0};
)",
                instructions / 5);
}

std::string manyBlocks(size_t blocks) {
  return kernel(R"(setp.lt.u32 %p{0}, %a{1}, %c0;
mov.u32 %a{0}, %a{1};
@%p{0} bra L{0};
add.u32 %a{0}, %a{1}, {0};
L{0}:
)",
                blocks / 2);
}

std::string manyLoops(size_t blocks) {
  return kernel(R"(mov.u32 %a{0}, %a{1};
L{0}:
mad.lo.u32 %a{0}, %a{0}, %c0, {0};
setp.lt.u32 %p{0}, %a{0}, %c0;
@%p{0} bra L{0};
)",
                blocks / 2);
}

std::string manyAccesses(size_t accesses) {
  return kernel("ld.global.u32 %a{0}, [%base+{2}];\nst.global.u32 [%base+{2}+0x1000000], %a{0};\n", accesses / 2);
}

std::string manyFunctions(size_t functions) {
  return std::string(kHeader) + repeated(R"(.visible .func (.param .b32 r) f{0}(.param .b32 x)
{{
.reg .b32 %r<4>;
ld.param.u32 %r1, [x];
mov.u32 %r2, %r1;
add.u32 %r3, %r2, {0};
st.param.b32 [r], %r3;
ret;
}}
)",
                                         functions);
}

std::string longInitializer(size_t bytes) {
  return fmt::format("{}.global .b8 table[] = {{{}0}};\n", kHeader,
                     repeated("1, 22, 133, 44, 255, 0, 7, 88, 199, 10,\n", bytes / 40));
}

struct Shape {
  std::string_view name;
  std::string (*make)(size_t);
  size_t size;
};

constexpr auto kShapes = std::to_array<Shape>({
    {.name = "One wide sum of 200,000 instructions", .make = longSum, .size = 200'000},
    {.name = "One accumulation of 200,000 instructions", .make = accumulation, .size = 200'000},
    {.name = "50,000 blocks of branches", .make = manyBlocks, .size = 50'000},
    {.name = "50,000 blocks of loops", .make = manyLoops, .size = 50'000},
    {.name = "50,000 loads and stores", .make = manyAccesses, .size = 50'000},
    {.name = "100,000 functions", .make = manyFunctions, .size = 100'000},
    {.name = "An initializer of 50 MB", .make = longInitializer, .size = 50'000'000},
});

void printRefusals(const std::string& file) {
  std::vector<Row> rows{{"Refused input", "Time", "Memory"}};
  const auto add = [&](const char* name, const std::string& input) {
    const Usage usage = optimizerUsage(input, {}, 1, 1);
    rows.push_back({name, fmt::format("{:.2f} s", usage.seconds), fmt::format("{} MB", usage.peakBytes / 1'000'000)});
  };
  driver::writeFile(file, longSum(7'000'000).substr(0, 250'000'000));
  add("Cut short after 250 MB", file);
  std::filesystem::resize_file(file, grammar::kMaxInputBytes + 1);
  add("A file over the limit", file);
  add("An endless stream", "/dev/zero");
  driver::writeFile(file, kernel("{{", 10'000'000));
  add("10,000,000 nested scopes", file);
  printTable(rows);
}

}  // namespace

bool benchScaling(const Selection& selection) {
  constexpr double kMostGrowth = 15;
  const driver::TemporaryFolder folder;
  const std::string file = folder / "large.ptx";
  std::vector<Row> rows{{"Input", "MB", "Time", "Against a tenth", "Memory", "Against a tenth"}};
  bool passed = true;
  for (const Shape& shape : kShapes) {
    if (!selection.includes(shape.name)) continue;
    driver::writeFile(file, shape.make(shape.size / 10));
    const Usage small = optimizerUsage(file);
    driver::writeFile(file, shape.make(shape.size));
    const Usage large = optimizerUsage(file);
    const double timeGrowth = large.seconds / small.seconds;
    const double memoryGrowth = ratio(large.peakBytes, small.peakBytes);
    passed &= timeGrowth <= kMostGrowth && memoryGrowth <= kMostGrowth;
    rows.push_back({std::string(shape.name), fmt::format("{:.1f}", ratio(std::filesystem::file_size(file), 1'000'000)),
                    fmt::format("{:.2f} s", large.seconds), times(timeGrowth),
                    fmt::format("{} MB", large.peakBytes / 1'000'000), times(memoryGrowth)});
  }
  printTable(rows);
  if (selection.includes("Refused")) printRefusals(file);
  return passed;
}

}  // namespace ptxopt::tests
