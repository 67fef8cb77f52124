#pragma once

#include <string>
#include <vector>

#include "collectives/nccl/constants.hpp"
#include "validation/collectives/curve.hpp"
#include "validation/suite.hpp"

// The tables of measured curves, as presets that are changed to match each system.

namespace astra::validation::curves {

/// A curve of the measured tables, and the system that it was measured on.
struct SystemCurve {
  Curve curve;  ///< Its settings have the fitted constants of its system, if that is known.
  std::string system;
  collectives::nccl::Generation generation{};
  bool noisy = false;
};

/// The cluster preset with this generation's GPUs.
[[nodiscard]] std::string_view preset_with(collectives::nccl::Generation generation);

/// The curves of collectives.csv, on the systems of systems.csv. Empty if the first is absent.
[[nodiscard]] std::vector<SystemCurve> read_nccl_curves(SuiteRun& run);
/// The points of astra-sim-gpu-figures.csv that can be read off, with ASTRA-sim's beside them.
[[nodiscard]] std::vector<SystemCurve> read_astra_sim_curves(SuiteRun& run);

}  // namespace astra::validation::curves
