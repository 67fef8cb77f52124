#pragma once

#include <memory>
#include <string_view>

#include "simulation/forecast/forecast.hpp"
#include "tools/report/report.hpp"

// The result of `forecast`.

namespace astra::tools {

/// The report's lists by run and its drawings share `answer`.
[[nodiscard]] Report forecast_report(
    const simulation::Settings& settings,
    const std::shared_ptr<const simulation::forecast::Forecast>& answer);

/// A smaller share of the time would show as 0.00%.
constexpr double kLeastShownLoss = 5e-5;

/// A cause of lost time, for people: "Waiting for a repair".
[[nodiscard]] std::string_view loss_label(simulation::forecast::Loss loss);
/// The tokens that a step trains on; zero for a trace.
[[nodiscard]] double tokens_of_a_step(const simulation::forecast::Forecast& answer);

/// The work that is kept over time, and the time that is lost, in the first few runs.
[[nodiscard]] Html draw_run_progress(const simulation::forecast::Forecast& answer);
/// The spread over the runs, and what the checkpoint interval does to the goodput.
[[nodiscard]] Html draw_run_spread(const simulation::forecast::Forecast& answer);
[[nodiscard]] Html draw_run_losses(const simulation::forecast::Forecast& answer);

}  // namespace astra::tools
