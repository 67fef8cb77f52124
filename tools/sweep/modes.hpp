#pragma once

#include <string>

#include "tools/command.hpp"
#include "tools/sweep/outcome.hpp"

// The two things that a sweep does. Each leaves the table at `output`, and the digest to its
// caller.

namespace astra::sweep {

/// Runs the points that the table lacks, here or on Slurm.
[[nodiscard]] Outcome run_study(const Arguments& arguments, const std::string& output,
                                Warnings& warnings);
[[nodiscard]] Outcome merge_parts(const Arguments& arguments, const std::string& output);

}  // namespace astra::sweep
