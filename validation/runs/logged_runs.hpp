#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "validation/runs/measured_runs.hpp"

// A user's own run, from what its software recorded. `common` are the options of the command line.

namespace astra::validation::runs {

/// A Megatron-LM log gives the model, the plan and the NPUs, and the time of each step. If it is
/// only a log's tail, without the arguments, `common` must name the job.
[[nodiscard]] MeasuredRun run_of_log(const std::string& path, std::string_view text,
                                     std::span<const simulation::Option> common);

/// A PyTorch profile gives the NPUs and the time of each step. `common` must name the model and
/// the plan. `files` are those of its ranks.
[[nodiscard]] MeasuredRun run_of_profile(const std::string& path,
                                         const std::vector<std::string>& files,
                                         std::span<const simulation::Option> common,
                                         Warnings& warnings);

}  // namespace astra::validation::runs
