#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "astra_core/names.hpp"

// The constants that say how fast NCCL runs what it has chosen, and where their values come from.

namespace astra::collectives::nccl {

enum class Generation : std::uint8_t { volta, ampere, hopper, blackwell };

constexpr auto kGenerations = std::to_array<Named<Generation>>({
    {"volta", Generation::volta},
    {"ampere", Generation::ampere},
    {"hopper", Generation::hopper},
    {"blackwell", Generation::blackwell},
});

/// What NCCL calls an algorithm.
enum class Method : std::uint8_t { ring, tree, nvls, pat };

constexpr auto kMethods = std::to_array<Named<Method>>({
    {"ring", Method::ring},
    {"tree", Method::tree},
    {"NVLS", Method::nvls},
    {"PAT", Method::pat},
});

enum class Protocol : std::uint8_t { ll, ll128, simple };

constexpr auto kProtocols = std::to_array<Named<Protocol>>({
    {"LL", Protocol::ll},
    {"LL128", Protocol::ll128},
    {"Simple", Protocol::simple},
});

/// NCCL's speeds. Times are in seconds, and rates in bytes a second. `kConstants` describes each.
struct Constants {
  double launch_delay;
  double hop_delay;
  double nvlink_efficiency;
  double ll_rate;
  double ramp_time;
  double copy_rate;

  double network_efficiency;
  double network_delay;

  double ll128_launch_factor;
  double simple_launch_factor;
  double ll128_hop_factor;
  double simple_hop_factor;
  double ll128_network_factor;
  double simple_network_factor;
  double proxy_delay;
  double network_ll_rate;
  double multi_node_share;
  double pipeline_fill;
  double nvls_efficiency;
  double nvls_delay;
  double pat_efficiency;
  double pat_rank_delay;
  double p2p_efficiency;
  double p2p_channel_rate;
  double peer_delay;
  double network_peer_delay;
};

/// What fits need to know of a constant. `tuning_keys` makes a key of each.
struct Constant {
  enum class Unit : std::uint8_t { time, rate, share, factor };
  /// Whether each generation of GPU or each system has its own value, or all share one.
  enum class Owner : std::uint8_t { gpu, system, all };

  std::string_view name;
  double Constants::* member;
  Unit unit;
  Owner owner;
  /// The prior value, before any fit. It is from NCCL's own table where that has such a figure.
  double prior;
  std::string_view help;
};

constexpr auto kConstants = [] {
  using enum Constant::Unit;
  using enum Constant::Owner;
  using C = Constants;
  return std::to_array<Constant>({
      {"launch_delay", &C::launch_delay, time, gpu, 6.6e-6,
       "The time to start and end a kernel, under LL"},
      {"hop_delay", &C::hop_delay, time, gpu, 0.4e-6,
       "The time for a GPU to pass data on within a node, under LL, beside the links' latency"},
      {"nvlink_efficiency", &C::nvlink_efficiency, share, gpu, 0.85,
       "The share of a link's rate within a node that is payload"},
      {"ll_rate", &C::ll_rate, rate, gpu, 141e9, "The most that a GPU sends under LL on one node"},
      {"ramp_time", &C::ramp_time, time, gpu, 5e-6,
       "A kernel that sends for t takes sqrt(ramp_time x t) more to reach and leave its peak"},
      {"copy_rate", &C::copy_rate, rate, gpu, 1500e9,
       "The rate of the local copy of a rank's own share"},

      {"network_efficiency", &C::network_efficiency, share, system, 0.93,
       "The share of a link's rate between nodes that is payload"},
      {"network_delay", &C::network_delay, time, system, 7e-6,
       "The time for hosts and NICs to pass data between nodes, under LL, beside link latency"},

      {"ll128_launch_factor", &C::ll128_launch_factor, factor, all, 1.5,
       "Multiplies launch_delay under LL128"},
      {"simple_launch_factor", &C::simple_launch_factor, factor, all, 1.5,
       "Multiplies launch_delay under Simple"},
      {"ll128_hop_factor", &C::ll128_hop_factor, factor, all, 3,
       "Multiplies hop_delay and proxy_delay under LL128"},
      {"simple_hop_factor", &C::simple_hop_factor, factor, all, 6,
       "Multiplies hop_delay and proxy_delay under Simple"},
      {"ll128_network_factor", &C::ll128_network_factor, factor, all, 1.5,
       "Multiplies network_delay under LL128"},
      {"simple_network_factor", &C::simple_network_factor, factor, all, 3,
       "Multiplies network_delay under Simple"},
      {"proxy_delay", &C::proxy_delay, time, all, 1e-6,
       "The host's time to post a send, which a ring across nodes adds to its hops within a node"},
      {"network_ll_rate", &C::network_ll_rate, rate, all, 39e9,
       "The most that a GPU sends under LL across nodes"},
      {"multi_node_share", &C::multi_node_share, share, all, 0.9,
       "The share of its one-node rate that a kernel reaches across nodes"},
      {"pipeline_fill", &C::pipeline_fill, factor, all, 1,
       "A tree or chain of latency a that sends for t takes this times sqrt(a x t) to fill"},
      {"nvls_efficiency", &C::nvls_efficiency, share, all, 0.85,
       "Multiplies nvlink_efficiency where the switch reduces"},
      {"nvls_delay", &C::nvls_delay, time, all, 15e-6,
       "The time for the GPUs to synchronise at the switch, under NVLS"},
      {"pat_efficiency", &C::pat_efficiency, share, all, 0.75,
       "Multiplies network_efficiency under PAT"},
      {"pat_rank_delay", &C::pat_rank_delay, time, all, 2.8e-6,
       "The time to work out and post a PAT collective's steps, for each of its ranks"},
      {"p2p_efficiency", &C::p2p_efficiency, share, all, 0.95,
       "Multiplies both efficiencies in an all-to-all, a gather or a scatter"},
      {"p2p_channel_rate", &C::p2p_channel_rate, rate, all, 20e9,
       "The rate of each channel of a send within a node"},
      {"peer_delay", &C::peer_delay, time, all, 0.5e-6,
       "The time for each peer of an all-to-all within the node"},
      {"network_peer_delay", &C::network_peer_delay, time, all, 3e-6,
       "The time for each peer of an all-to-all on another node"},
  });
}();

/// The user's changes to the constants that are shipped, and to the choices that NCCL makes.
struct Tuning {
  std::optional<Generation> generation;
  std::optional<Method> method;
  std::optional<Protocol> protocol;
  /// In the order of `kConstants`.
  std::array<std::optional<double>, kConstants.size()> values;
};

/// The generation of an NPU with a name such as "A100 SXM4 80GB". Nothing if that names no known
/// GPU.
[[nodiscard]] std::optional<Generation> generation_named(std::string_view npu);

/// The share of its links' rate that NCCL counts on for NVLS on Blackwell, over that on Hopper.
constexpr double kBlackwellNvlsFactor = 0.74 / 0.85;

/// The constants of a generation before any fit.
[[nodiscard]] Constants prior_constants(Generation generation);

/// The owner of the shared constants in fitted.csv; the others are generations and systems.
constexpr std::string_view kSharedOwner = "shared";

/// The values that fitted.csv has for this owner, which may be none.
[[nodiscard]] Tuning fitted_for(std::string_view owner);

/// The constants of a generation: the priors, overlaid with what was fitted for all, then for the
/// generation, and then with what `tuning` sets.
[[nodiscard]] Constants constants_for(Generation generation, const Tuning& tuning);

/// A constant's value with its unit, as in a cluster file, to four digits.
[[nodiscard]] std::string format_constant(const Constant& constant, double value);

}  // namespace astra::collectives::nccl
