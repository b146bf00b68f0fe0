// PTX from public projects. It is no part of the repository, and is used where it is present.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "driver/ptxas.h"

namespace ptxopt::tests {

constexpr std::string_view kNoCorpus = "skipped: there is no corpus; PTX_OPT_CORPUS names a folder with a MANIFEST.tsv";

struct CorpusFile {
  std::string name;
  std::filesystem::path path;
  std::optional<driver::Ptxas> ptxas;  // Nothing if ptxas refuses the file.
  unsigned arch = 0;                   // The one that `ptxas` assembles for.
};

// Empty if there is no corpus.
std::vector<CorpusFile> readCorpus();

}  // namespace ptxopt::tests
