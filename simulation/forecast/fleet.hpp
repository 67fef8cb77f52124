#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "astra_core/names.hpp"
#include "astra_core/units.hpp"

// What it takes to keep a cluster running: its parts' power, their faults, and the bills.
// docs/models/cost-and-power.md and docs/models/forecast.md give the source of each default.

namespace astra::simulation {

struct Cluster;

struct Wattage {
  double watts = 0;
  /// The one-way bandwidth that `watts` serve; zero if they are one part's, whatever its rate.
  Bandwidth per;
};

/// The parts that draw power.
enum class Consumer : std::uint8_t { npu, host, network_switch, nic, transceiver };

constexpr auto kConsumers = std::to_array<Named<Consumer>>({
    {"npu", Consumer::npu},
    {"host", Consumer::host},
    {"switch", Consumer::network_switch},
    {"nic", Consumer::nic},
    {"transceiver", Consumer::transceiver},
});

/// What the user has given of a part's power.
struct PowerRating {
  std::optional<Wattage> full;
  std::optional<Wattage> idle;
};

/// What can stop a job.
enum class FailureKind : std::uint8_t {
  npu,
  memory,
  server,
  nic,
  transceiver,
  network_switch,
  software,
};

constexpr auto kFailureKinds = std::to_array<Named<FailureKind>>({
    {"npu", FailureKind::npu},
    {"memory", FailureKind::memory},
    {"server", FailureKind::server},
    {"nic", FailureKind::nic},
    {"transceiver", FailureKind::transceiver},
    {"switch", FailureKind::network_switch},
    {"software", FailureKind::software},
});

/// By `FailureKind`.
using ByFailure = std::array<double, kFailureKinds.size()>;

/// A fault that slows a part for a while, and passes by itself.
struct PassingFault {
  double rate = 0;   ///< For each part and year.
  double speed = 1;  ///< The part's speed meanwhile, as a share of nominal.
  Time duration{};   ///< The mean duration.
};

/// A cluster's power ratings, running costs and fault rates.
struct Fleet {
  /// By `Consumer`. An NPU's own figures are in `Npu`.
  std::array<PowerRating, kConsumers.size()> power;
  double pue = 1.2;  ///< The building's power over the cluster's.
  double dollars_per_kwh = 0.08;
  double depreciation_years = 5;

  std::uint32_t server_npus = 0;  ///< If 0, it follows from the network.
  std::uint32_t rack_npus = 0;    ///< If 0, it follows from the network.
  /// Failures for each part and year, by `FailureKind`. Those of memory and software count for each
  /// NPU.
  ByFailure failure_rates{0.073, 0.0375, 0.152, 0.0029, 0.00136, 0.08, 0.026};
  PassingFault straggler{.rate = 0.1, .speed = 0.8, .duration = 10min};
  /// A transceiver's link flaps.
  PassingFault flap{.rate = 0.1, .speed = 0.5, .duration = 1min};
};

/// The cluster's fleet, or the defaults.
[[nodiscard]] const Fleet& fleet_of(const Cluster& cluster);

}  // namespace astra::simulation
