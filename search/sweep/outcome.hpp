#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "search/sweep/digest.hpp"

namespace astra::search::sweep {

/// What was handed to Slurm.
struct Submission {
  std::uint64_t parts = 0;
  std::uint64_t tasks = 0;          ///< The parts that lacked a point.
  std::uint64_t points = 0;         ///< The points that those parts lacked.
  std::vector<std::string> arrays;  ///< The ids of the job arrays.
  std::string merge;                ///< The id of the job that merges the parts.
  std::string folder;
};

/// What one call of the command did, and what its table then holds.
struct Outcome {
  std::string table;
  Heading heading;
  std::string part;            ///< "2/4", or empty for the whole study.
  std::uint64_t expected = 0;  ///< The points of that part.
  std::uint64_t run = 0;       ///< Points that this call ran.
  std::uint64_t kept = 0;      ///< Points that the table already had.
  std::string missing;         ///< After a merge, the points that no table had.
  std::optional<Submission> submission;
  Digest digest;
};

}  // namespace astra::search::sweep
