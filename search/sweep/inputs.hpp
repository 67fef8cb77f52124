#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "search/sweep/study.hpp"

// What a study's results depend on, so that a table is known to be its own.

namespace astra::sweep {

/// Whether the path is a file, or the prefix or the folder of a trace.
[[nodiscard]] bool names_files(const std::string& path);

/// The files that these values name, and those that YAML and JSON files among them name in turn.
/// It needs to know no command, and may find a file that is not read. Refuses a pipe.
[[nodiscard]] std::vector<std::string> find_inputs(std::span<const Given> givens);

constexpr std::size_t kFingerprintLength = 17;

/// Of the study, the content of its inputs, and the version of the program. It starts with a
/// letter, so that no spreadsheet takes it for a number.
[[nodiscard]] std::string fingerprint(const Study& study, std::span<const std::string> inputs,
                                      std::string_view version, unsigned threads);

}  // namespace astra::sweep
