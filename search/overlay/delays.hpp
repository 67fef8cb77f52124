#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "search/overlay/graphs.hpp"
#include "search/overlay/network.hpp"
#include "search/overlay/square.hpp"
#include "workloads/local_round.hpp"

// The delay model of Marfoq et al. (NeurIPS 2020). Times are in seconds, as doubles: they are
// averaged, and a training run may pass the span of `Time`.

namespace astra::search::overlay {

constexpr Bandwidth kUsualCoreBandwidth{125'000'000};

/// What holds for every silo whose site does not say otherwise.
struct Conditions {
  Bytes model_size;
  std::optional<Time> compute_time;  ///< The time of one local step.
  std::uint32_t local_steps = 1;
  /// The bandwidth of every core link. Without it, links have their own speeds, or else
  /// `kUsualCoreBandwidth`.
  std::optional<Bandwidth> core_bandwidth;
  Bandwidth access_bandwidth{1'250'000'000};  ///< In each direction.
};

/// The time that a model takes from one silo to another, by the paper's formula.
class DelayModel {
 public:
  /// The network must outlive the model. Refuses a silo that has no compute time.
  DelayModel(const SiloNetwork& network, const Conditions& conditions);

  /// A copy in which every access link is `factor` times as fast.
  [[nodiscard]] DelayModel with_faster_access(double factor) const;

  [[nodiscard]] const SiloNetwork& network() const { return *network_; }
  [[nodiscard]] const Conditions& conditions() const { return conditions_; }
  [[nodiscard]] Silo size() const { return size32(steps_); }

  /// The time of all the local steps of one round.
  [[nodiscard]] double compute(Silo silo) const { return round_.compute(steps_[silo]); }
  [[nodiscard]] double longest_compute() const { return round_.compute(std::ranges::max(steps_)); }
  /// The time of one model on the silo's access link.
  [[nodiscard]] double access(Silo silo) const { return access_[silo]; }
  [[nodiscard]] bool uses_own_speeds() const { return uses_own_speeds_; }
  /// The time of one model on this link of the core.
  [[nodiscard]] double core_link(Arc link) const;
  [[nodiscard]] double latency(Arc arc) const {
    const double length = network_->route(arc.src, arc.dst).length;
    return network_->has_measured_latencies() ? length
                                              : kLatencyPerRoute + (kLatencyPerKm * length);
  }
  /// The time of one model in the core, which is the sum of its times on the route's links. So h
  /// equal links give 1/h of a link's rate, as in the paper.
  [[nodiscard]] double core(Arc arc) const {
    const Route& route = network_->route(arc.src, arc.dst);
    return uses_own_speeds_
               ? static_cast<double>(conditions_.model_size.count) * route.seconds_per_byte
               : core_ * route.links;
  }

  /// The time that the model takes to send, if its sender has `out` arcs and its receiver `in`.
  [[nodiscard]] double transfer(Arc arc, std::uint32_t out = 1, std::uint32_t in = 1) const {
    return std::max(core(arc), std::max(out * access_[arc.src], in * access_[arc.dst]));
  }
  /// The time from the start of the sender's round to the arrival of its model.
  [[nodiscard]] double delay(Arc arc, std::uint32_t out = 1, std::uint32_t in = 1) const {
    return round_.seconds(steps_[arc.src], latency(arc) + transfer(arc, out, in));
  }
  /// The delay of each of these arcs, at the degrees that they give the silos.
  [[nodiscard]] std::vector<double> delays(std::span<const Arc> arcs) const;

  /// Each pair's delay at degree 1, averaged over its two directions. Around any cycle, these add
  /// up to the same as the directed delays.
  [[nodiscard]] Matrix pair_delays() const;

 private:
  static constexpr double kLatencyPerRoute = 4e-3;
  static constexpr double kLatencyPerKm = 8.5e-6;

  const SiloNetwork* network_;
  Conditions conditions_;
  bool uses_own_speeds_;
  double core_;  ///< The time of one model on a link, unless each has its own speed.
  workloads::LocalRound round_;
  std::vector<double> steps_;
  std::vector<double> access_;
};

/// The cycle with the largest mean delay, which is the time of a round in the long run. It is one
/// silo alone where that silo's compute takes longer than any other cycle's mean.
[[nodiscard]] Cycle critical_cycle(const DelayModel& model, const Overlay& arcs);

}  // namespace astra::search::overlay
