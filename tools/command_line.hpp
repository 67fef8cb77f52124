#pragma once

#include <iosfwd>
#include <span>
#include <string>

namespace astra::tools {

/// The whole program, given the words after its name. Returns the exit status: 0 for success, 1 for
/// bad input or a run that cannot finish, 2 for wrong usage, and 70 for a bug of ours. `program` is
/// as in `Arguments`.
[[nodiscard]] int run_command_line(std::span<const std::string> words, std::ostream& out,
                                   std::ostream& err, bool show_progress = false,
                                   std::span<const std::string> program = {});

}  // namespace astra::tools
