#include "simulation/forecast/reserve.hpp"

#include <algorithm>
#include <span>

namespace astra::simulation::forecast {

Reserve::Reserve(const RepairModel& model)
    : model_{model}, idle_from_(std::size_t{model.units} * model.idle_servers) {}

void Reserve::take_server(double now, Random& random) {
  advance_to(now);
  if (model_.idle_servers > 0) {
    const auto idle = std::span{idle_from_}.subspan(
        std::size_t{random.below(model_.units)} * model_.idle_servers, model_.idle_servers);
    if (double& first = *std::ranges::min_element(idle); first <= now) {
      first = now + model_.time;
      return;
    }
    std::ranges::fill(idle, now);  // The unit that takes its place is whole.
  }
  returns_.push_back(now + model_.time);
  most_away_ = std::max(most_away_, size32(returns_));
}

void Reserve::advance_to(double now) {
  while (!returns_.empty() && returns_.front() <= now) returns_.pop_front();
}

}  // namespace astra::simulation::forecast
