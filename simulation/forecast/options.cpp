#include "simulation/forecast/options.hpp"

#include "simulation/settings/settings.hpp"

namespace astra::simulation {

const ForecastOptions& forecast_options_of(const Settings& settings) {
  static constexpr ForecastOptions kUsual;
  return settings.forecast ? *settings.forecast : kUsual;
}

}  // namespace astra::simulation
