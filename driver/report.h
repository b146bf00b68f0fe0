// What --report prints.
#pragma once

#include <span>
#include <string>

#include "driver/job.h"

namespace ptxopt::driver {

// Empty for ReportFormat::None.
std::string formatReport(std::span<const ModuleReport> modules, ReportFormat format);

}  // namespace ptxopt::driver
