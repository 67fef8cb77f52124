#pragma once

#include <optional>
#include <string>

#include "collectives/schedule.hpp"

namespace astra::collectives {

/// Plays a schedule on symbolic data, and says what is wrong with it, if anything: a deadlock, data
/// that is sent before it is there, counted twice or missing at the end, or a phase too small for
/// what it moves. For an import that names no blocks it finds only deadlocks.
///
/// A sum of inputs is known by a 48-bit fingerprint, so it needs 8 bytes for each block of each
/// member, and takes a wrong sum for the right one with a chance of 2^-48.
[[nodiscard]] std::optional<std::string> find_fault(const Schedule& schedule);

}  // namespace astra::collectives
