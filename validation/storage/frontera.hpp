#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <string>

#include "astra_core/names.hpp"
#include "simulation/storage/result.hpp"

// The node of the Frontera supercomputer on which Monarch was measured, and its training runs.
// Dantas et al., "Accelerating Deep Learning Training Through Transparent Storage Tiering", 2022.

namespace astra::validation::storage::frontera {

enum class Framework : std::uint8_t { tensorflow, pytorch };
enum class Size : std::uint8_t { small, large };
enum class Network : std::uint8_t { lenet, alexnet, resnet50 };
enum class Setup : std::uint8_t {
  lustre,
  local,  ///< The dataset is on the SSD from the start.
  cache,  ///< TensorFlow's own file cache, which is not simulated.
  monarch,
};

constexpr auto kFrameworks = std::to_array<Named<Framework>>(
    {{"tensorflow", Framework::tensorflow}, {"pytorch", Framework::pytorch}});
constexpr auto kSizesInGib =
    std::to_array<Named<Size>>({{"100", Size::small}, {"200", Size::large}});
constexpr auto kNetworks = std::to_array<Named<Network>>(
    {{"lenet", Network::lenet}, {"alexnet", Network::alexnet}, {"resnet50", Network::resnet50}});
constexpr auto kSetups = std::to_array<Named<Setup>>({{"lustre", Setup::lustre},
                                                      {"local", Setup::local},
                                                      {"cache", Setup::cache},
                                                      {"monarch", Setup::monarch}});

constexpr std::uint32_t kEpochs = 3;

/// A run is simulated on one file in this many, with the quota and the page cache cut to match.
/// Its times and counts are to be multiplied by it.
constexpr std::uint32_t kScale = 8;

/// One of the paper's experiments.
struct Run {
  Framework framework{};
  Size size{};
  Network network{};
  Setup setup{};
  friend auto operator<=>(const Run&, const Run&) = default;
};

/// The constants that the papers do not state, in seconds and bytes. These values are the priors.
struct Constants {
  double pfs_latency = 0.01;
  double page_cache = 34 * 0x1p30;   ///< Half of the node's memory.
  double fault_size = 128 * 0x1p10;  ///< What a page fault fetches; Linux's usual read-around.
  std::array<std::array<double, kNetworks.size()>, kFrameworks.size()> step_times{
      {{0.1, 0.1, 0.1}, {0.1, 0.1, 0.1}}};
};

/// The fitted constants, from frontera.yml.
[[nodiscard]] Constants shipped_constants();
[[nodiscard]] std::string constants_file(const Constants& constants);

[[nodiscard]] simulation::storage::StorageResult simulate_run(const Run& run,
                                                              const Constants& constants);

}  // namespace astra::validation::storage::frontera
