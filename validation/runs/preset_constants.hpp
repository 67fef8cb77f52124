#pragma once

#include <span>
#include <string>
#include <vector>

#include "validation/runs/fit_runs.hpp"
#include "validation/suite.hpp"

// The constants of the NPU and stack presets that are fitted. tables/priors.csv lists them.

namespace astra::validation::runs {

/// One fitted value, which each of these presets holds on a line of its own.
struct PresetConstant {
  const Knob* knob = nullptr;
  std::vector<std::string> presets;
  double prior = 0;
  double spread = 0;
};

[[nodiscard]] std::vector<PresetConstant> preset_constants();

/// The preset that has both the NPU's name and its efficiencies; empty if there is none.
[[nodiscard]] std::string npu_preset_of(const workloads::Npu& npu);

/// For each of those constants, its shipped value and the runs that take it, from their own preset
/// or from its base. Refuses a run whose NPU or stack is no preset.
[[nodiscard]] std::vector<Constant> bind_to_runs(std::span<const PresetConstant> constants,
                                                 std::span<const MeasuredRun> runs);

/// The presets that hold a constant which any run takes, with the `fitted` values.
[[nodiscard]] std::vector<Refit::File> preset_files(std::span<const PresetConstant> constants,
                                                    std::span<const Constant> fitted);

}  // namespace astra::validation::runs
