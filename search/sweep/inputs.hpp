#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "search/sweep/study.hpp"

// The fingerprint of all that a study's results depend on, by which a table is known to be that
// study's.

namespace astra::search::sweep {

/// Whether the path is a file, or the prefix or the folder of a trace.
[[nodiscard]] bool names_files(const std::string& path);

/// The letter "m", a hash of the study and the content of its inputs, "-", and a hash of the
/// `build`. The letter keeps a spreadsheet from taking it for a number.
[[nodiscard]] std::string fingerprint(const Study& study, std::span<const std::string> inputs,
                                      std::string_view build, unsigned threads);

/// Whether a cell has all of a fingerprint. Those of release 0.1 are "s" and one hash.
[[nodiscard]] bool is_whole_fingerprint(std::string_view cell);

/// The part of a whole fingerprint that stands for the build. It is empty for release 0.1.
[[nodiscard]] std::string_view build_of(std::string_view fingerprint);

}  // namespace astra::search::sweep
