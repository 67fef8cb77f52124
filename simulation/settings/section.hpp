#pragma once

#include <any>

#include "astra_core/keys/section.hpp"
#include "simulation/settings/topic.hpp"

// What the rows of the table of settings share, beyond those of any table of keys.

namespace astra::simulation {

struct Job;

/// What the files read so far have settled for the rows that follow.
struct FileConventions {
  bool ring_is_one_way = false;  ///< As it is beside ASTRA-sim's files.
  /// What a job is before its own keys: the defaults, as ASTRA-sim's files may have changed them.
  const Job* plain_job = nullptr;
};

[[nodiscard]] inline FileConventions conventions_of(const Reading& reading) {
  const auto* settled = std::any_cast<FileConventions>(&reading.settled);
  return settled != nullptr ? *settled : FileConventions{};
}

}  // namespace astra::simulation
