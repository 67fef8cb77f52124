#pragma once

#include <string_view>

namespace astra::search::sweep {

/// The linker's hash of the program, and so of all its code and presets. Reading it at run time
/// means that no source has to be compiled again for it to change.
[[nodiscard]] std::string_view build_id();

}  // namespace astra::search::sweep
