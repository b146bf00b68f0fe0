#include "driver/report.h"

#include <spdlog/fmt/fmt.h>

#include <array>
#include <boost/core/demangle.hpp>
#include <nlohmann/json.hpp>

#include "driver/messages.h"

namespace ptxopt::driver {
namespace {

using Json = nlohmann::ordered_json;

struct Column {
  std::string_view heading;
  const char* key;
  size_t SassSize::* figure;
};

constexpr auto kColumns = std::to_array<Column>({
    {.heading = "SASS", .key = "instructions", .figure = &SassSize::instructions},
    {.heading = "In loops", .key = "loop_instructions", .figure = &SassSize::inLoops},
    {.heading = "Registers", .key = "registers", .figure = &SassSize::registers},
    {.heading = "Spill bytes", .key = "spill_bytes", .figure = &SassSize::spillBytes},
});
constexpr size_t kColumnWidth = 16;

// A plain name such as `f` would be taken for the mangled name of a type.
std::string demangled(const std::string& name) {
  return name.starts_with("_Z") ? boost::core::demangle(name.c_str()) : name;
}

bool isCounted(const ModuleReport& module, const std::string& function) {
  return module.before.contains(function) && module.after.contains(function);
}

std::string sizeCells(const ModuleReport& module, const std::string& function) {
  std::string cells;
  for (const Column& column : kColumns) {
    const std::string cell = isCounted(module, function)
                                 ? fmt::format("{} -> {}", module.before.at(function).*column.figure,
                                               module.after.at(function).*column.figure)
                                 : "-";
    cells += fmt::format("{:{}} ", cell, kColumnWidth - 1);
  }
  return cells;
}

std::string table(const ModuleReport& module) {
  const bool hasSizes = !module.before.empty();
  std::string heading;
  for (const Column& column : kColumns) heading += fmt::format("{:{}}", column.heading, kColumnWidth);
  if (!hasSizes) heading.clear();
  std::string text = fmt::format("{}\n{}Function and rewrites\n", printable(module.name), heading);
  for (const FunctionResult& function : module.functions) {
    text += fmt::format("{}{}{}\n", hasSizes ? sizeCells(module, function.name) : "", demangled(function.name),
                        function.isKernel ? "" : " (device function)");
    for (const auto& [name, amount] : function.counts) {
      text += fmt::format("{:{}} {}\n", amount, heading.size() + 6, name);
    }
  }
  return text;
}

Json toJson(const SassSizes& sizes, const std::string& function) {
  Json object;
  if (!sizes.contains(function)) return object;
  for (const Column& column : kColumns) object[column.key] = sizes.at(function).*column.figure;
  return object;
}

Json toJson(const ModuleReport& module) {
  Json functions = Json::array();
  for (const FunctionResult& function : module.functions) {
    functions.push_back({{"name", function.name},
                         {"demangled", demangled(function.name)},
                         {"kernel", function.isKernel},
                         {"changed", function.changed},
                         {"rewrites", function.counts},
                         {"before", toJson(module.before, function.name)},
                         {"after", toJson(module.after, function.name)}});
  }
  return {{"input", module.name}, {"functions", std::move(functions)}};
}

}  // namespace

std::string formatReport(std::span<const ModuleReport> modules, ReportFormat format) {
  if (format == ReportFormat::Json) {
    Json list = Json::array();
    for (const ModuleReport& module : modules) list.push_back(toJson(module));
    return Json{{"modules", std::move(list)}}.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
  }
  std::string text;
  if (format == ReportFormat::Table) {
    for (const ModuleReport& module : modules) text += (text.empty() ? "" : "\n") + table(module);
  }
  return text;
}

}  // namespace ptxopt::driver
