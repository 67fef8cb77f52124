#pragma once

#include <span>
#include <string>
#include <vector>

#include "astra_core/warnings.hpp"
#include "simulation/forecast/runs.hpp"

namespace astra::simulation::forecast {

class RunModeller;
struct RunChoices;

/// One change, and what it alone would win back.
struct Remedy {
  std::string change;                 ///< "Keep 96 spare NPUs"
  std::vector<std::string> settings;  ///< The settings that make the change, each as KEY=VALUE.
  double goodput_gain = 0;
  double days_saved = 0;  ///< The days saved on the work of the unchanged run.
};

/// The few changes that gain most goodput, best first. Each is played against the same failures as
/// `runs`, which are those of the unchanged run. A change that cannot be played is omitted, with a
/// warning.
[[nodiscard]] std::vector<Remedy> find_remedies(RunModeller& modeller, const RunChoices& choices,
                                                const RunModel& model,
                                                std::span<const RunOutcome> runs, RunBatch batch,
                                                const OnProgress& progress, Warnings& warnings);

}  // namespace astra::simulation::forecast
