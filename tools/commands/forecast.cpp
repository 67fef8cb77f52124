#include "simulation/forecast/forecast.hpp"

#include "tools/command.hpp"
#include "tools/forecast/report.hpp"

namespace astra::tools {

namespace {

/// All that a forecast is asked lies in the settings, so that a scenario or a sweep can hold it.
struct ForecastRequest {};

Report run_forecast(const ForecastRequest& /*request*/, const simulation::Arguments& arguments) {
  if (simulation::gives_any(arguments.settings, {"tokens"}) &&
      simulation::gives_any(arguments.settings, {"days", "steps"})) {
    throw simulation::UsageError{"--tokens cannot go with --days or --steps",
                                 "give the length of the run once"};
  }
  simulation::Settings settings = simulation::settings_of(arguments);
  // The defaults are filled in here, so that the result's settings show them.
  settings.forecast = kept(simulation::forecast_options_of(settings));
  settings.cluster.fleet = kept(simulation::fleet_of(settings.cluster));
  if (settings.jobs.front().workload.path.empty()) {
    throw simulation::UsageError{"no workload is given",
                                 "add --workload with a model such as llama3-70b"};
  }
  if (!arguments.outputs.empty())
    simulation::check_outputs(arguments, simulation::input_files(settings));
  return forecast_report(settings,
                         kept(simulation::forecast::make_forecast(settings, arguments.progress)));
}

}  // namespace

Command forecast_command() {
  return make_command(
      {.name = "forecast",
       .summary = "Plays a whole run with faults, and says when it ends and where the time is lost",
       .example = "forecast --workload llama3-8b --cluster dgx-h100 --npus 64 --tp 2 --tokens 1T",
       .topics = {Topic::workload, Topic::trace, Topic::plan, Topic::run, Topic::forecast,
                  Topic::cluster, Topic::collectives, Topic::simulation},
       .main_table = "failures",
       .accuracy = "A prediction from the rates of faults and the times of recovery."},
      run_forecast, {});
}

}  // namespace astra::tools
