#include "search/overlay/delays.hpp"

#include <fmt/core.h>

namespace astra::search::overlay {
namespace {

double seconds_to_send(Bytes size, Bandwidth rate) {
  return static_cast<double>(size.count) / static_cast<double>(rate.bytes_per_second);
}

}  // namespace

DelayModel::DelayModel(const SiloNetwork& network, const Conditions& conditions)
    : network_{&network},
      conditions_{conditions},
      uses_own_speeds_{network.has_speeds() && !conditions.core_bandwidth},
      core_{seconds_to_send(conditions.model_size,
                            conditions.core_bandwidth.value_or(kUsualCoreBandwidth))},
      round_{conditions.local_steps} {
  steps_.reserve(network.size());
  access_.reserve(network.size());
  for (const Site& site : network.sites()) {
    const std::optional<Time> step =
        site.compute_time ? site.compute_time : conditions.compute_time;
    if (!step) {
      throw InputError{site.where, fmt::format("{} has no compute time", describe(site)),
                       "add --compute-time, such as 250ms, or --workload and --cluster"};
    }
    steps_.push_back(to_seconds(*step));
    access_.push_back(seconds_to_send(conditions.model_size,
                                      site.access_bandwidth.value_or(conditions.access_bandwidth)));
  }
}

DelayModel DelayModel::with_faster_access(double factor) const {
  DelayModel changed = *this;
  for (double& time : changed.access_) time /= factor;
  return changed;
}

double DelayModel::core_link(Arc link) const {
  return uses_own_speeds_ ? seconds_to_send(conditions_.model_size, network_->speed_of(link))
                          : core_;
}

std::vector<double> DelayModel::delays(std::span<const Arc> arcs) const {
  std::vector<std::uint32_t> out(size());
  std::vector<std::uint32_t> in(size());
  for (const auto [src, dst] : arcs) {
    ++out[src];
    ++in[dst];
  }
  std::vector<double> times;
  times.reserve(arcs.size());
  for (const Arc arc : arcs) times.push_back(delay(arc, out[arc.src], in[arc.dst]));
  return times;
}

Matrix DelayModel::pair_delays() const {
  return symmetric_matrix(size(), [&](Silo first, Silo second) {
    return delay({first, second}) + ((compute(second) - compute(first)) / 2);
  });
}

Cycle critical_cycle(const DelayModel& model, const Overlay& arcs) {
  Cycle cycle = heaviest_cycle(model.size(), arcs, model.delays(arcs));
  for (Silo silo = 0; silo < model.size(); ++silo) {
    if (model.compute(silo) > cycle.mean) cycle = {.mean = model.compute(silo), .silos = {silo}};
  }
  return cycle;
}

}  // namespace astra::search::overlay
