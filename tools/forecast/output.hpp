#pragma once

#include <memory>
#include <string_view>

#include "simulation/forecast/forecast.hpp"
#include "tools/report/report.hpp"

// A forecast for people and programs.

namespace astra::tools {

/// Its lists by run and its drawings keep the forecast.
[[nodiscard]] Report forecast_report(
    const simulation::Settings& settings,
    const std::shared_ptr<const simulation::forecast::Forecast>& answer);

/// A smaller share of the time would show as 0.00%.
constexpr double kLeastShownLoss = 5e-5;

/// "Waiting for a repair".
[[nodiscard]] std::string_view loss_label(simulation::forecast::Loss loss);
/// Zero for a trace.
[[nodiscard]] double tokens_of_a_step(const simulation::forecast::Forecast& answer);

/// The work that is kept over time, and the time that is lost, in the first few runs.
[[nodiscard]] Html draw_run_progress(const simulation::forecast::Forecast& answer);
/// The spread over the runs, and what the checkpoint interval does to the goodput.
[[nodiscard]] Html draw_run_spread(const simulation::forecast::Forecast& answer);
[[nodiscard]] Html draw_run_losses(const simulation::forecast::Forecast& answer);

}  // namespace astra::tools
