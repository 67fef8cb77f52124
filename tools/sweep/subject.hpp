#pragma once

#include <span>
#include <string>

#include "search/sweep/request.hpp"
#include "tools/command.hpp"

namespace astra::tools::sweep {

/// Adds flags of the swept command to the study, to hold for every point.
void add_fixed(const simulation::CommandForm& command, std::span<const simulation::Option> options,
               search::sweep::Study& study);
/// Adds an axis for each --vary. It takes the place of one by the same name that the study had.
void add_varied(std::span<const std::string> texts, search::sweep::Study& study);

/// What to sweep, from --study, --vary and the words that are passed on. Flags win over the file.
/// `caller` is the command that sweeps, whose flags are suggested for a word that neither knows.
[[nodiscard]] search::sweep::Subject subject_of(const search::sweep::Request& request,
                                                const simulation::Arguments& arguments,
                                                const simulation::CommandForm& caller);

}  // namespace astra::tools::sweep
