#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "astra_core/names.hpp"
#include "astra_core/warnings.hpp"
#include "backends/backend.hpp"
#include "collectives/policy.hpp"
#include "topologies/network_spec.hpp"
#include "workloads/npu.hpp"
#include "workloads/read_workload.hpp"
#include "workloads/transformer/plan.hpp"
#include "workloads/transformer/planning/run_length.hpp"

// Everything that decides a simulation, after flags, files and presets have had their say.

namespace astra::backends {
struct TransportSettings;
}

namespace astra::simulation {

struct Fleet;
struct ForecastOptions;

enum class Grain : std::uint8_t {
  messages,  ///< Every step of every member of a collective.
  phases,    ///< A collective starts with its last member, and each phase is one transfer.
};

constexpr auto kGrains = std::to_array<Named<Grain>>({
    {"messages", Grain::messages},
    {"phases", Grain::phases},
});

/// Where the times of a trace's nodes come from.
enum class Timing : std::uint8_t {
  automatic,  ///< Compute takes its duration if it has one, and otherwise the roofline's time.
  roofline,   ///< Compute takes the roofline's time if it counts its work, and else its duration.
  recorded,   ///< Compute takes its duration.
  replay,     ///< Every node takes its duration, and there is no network.
};

constexpr auto kTimings = std::to_array<Named<Timing>>({
    {"auto", Timing::automatic},
    {"roofline", Timing::roofline},
    {"recorded", Timing::recorded},
    {"replay", Timing::replay},
});

enum class MemorySharing : std::uint8_t { none, per_npu, per_node, pool };

constexpr auto kMemorySharings = std::to_array<Named<MemorySharing>>({
    {"none", MemorySharing::none},
    {"per-npu", MemorySharing::per_npu},
    {"per-node", MemorySharing::per_node},
    {"pool", MemorySharing::pool},
});

struct RemoteMemory {
  MemorySharing sharing = MemorySharing::none;
  std::uint32_t npus_per_node = 1;
  Time latency{};
  Bandwidth bandwidth;  ///< Above zero unless there is no memory.
};

/// What copies to and from storage cross. A bandwidth of zero is not known.
struct StorageLinks {
  Bandwidth bandwidth;         ///< Of the storage that all servers share, each way.
  Bandwidth read_bandwidth;    ///< Replaces that for reads.
  Bandwidth server_bandwidth;  ///< Of a server's own NICs for it. Without them, NPUs' links serve.
  Bandwidth disk_bandwidth;    ///< Of a server's local disks, each way.
};

struct Cluster {
  std::string name;  ///< The preset's or the file's, for people.
  workloads::Npu npu;
  topologies::NetworkSpec network;
  collectives::CollectivePolicy collectives;
  /// Collectives, sends and remote accesses that a rank runs at once; 0 for one a group or peer.
  std::uint32_t streams = 0;
  RemoteMemory remote_memory;
  topologies::Prices prices;
  StorageLinks storage;
  std::shared_ptr<const Fleet> fleet;  ///< Power and faults; null until one of its keys is given.
};

/// How a model is trained.
struct Training {
  std::map<std::string, std::string> model_changes;  ///< Keys of `model_keys()`, and their values.
  workloads::Plan plan;
  workloads::TrainingRun run;
  std::string first_given;  ///< A key or flag of these that the user set, for messages.
};

struct Job {
  std::string name;
  workloads::WorkloadFiles workload;  ///< Its path may also name a model.
  Timing timing = Timing::automatic;
  double compute_scale = 1;        ///< Multiplies the times of device and host alike.
  double device_scale = 1;         ///< Multiplies the device's alone, as another GPU would.
  double host_scale = 1;           ///< Multiplies the host's alone.
  double communication_scale = 1;  ///< Multiplies the sizes of collectives and sends.
  /// NPUs that the job is to use, where its workload does not say; 0 for all that are free.
  std::uint32_t npus = 0;
  /// "packed", "spread", "random", or a file that lists an NPU for each rank.
  std::string placement = "packed";
  std::optional<Training> training;  ///< For a model. With any other workload it is refused.
  // These two are for a job that runs beside the first.
  Time start{};
  /// How often it runs; 0 for as long as the first job does. Unless it is given, a model runs for
  /// that long, and any other workload once.
  std::optional<std::uint32_t> repeat;

  [[nodiscard]] double device_factor() const { return compute_scale * device_scale; }
  [[nodiscard]] double host_factor() const { return compute_scale * host_scale; }
};

struct SlowNpu {
  NpuId npu{};
  double speed = 1;  ///< A share of nominal, above zero.
};

/// An NPU that computes at a share of its usual speed from `start` until `end`, or not at all.
struct NpuFault {
  NpuId npu{};
  double speed = 0;
  Time start{};
  Time end = Time::max();
  Location where;
};

struct Settings {
  Cluster cluster;
  /// If set, collectives keep the algorithms that they would have on this other cluster.
  std::shared_ptr<const Cluster> collectives_chosen_for;
  std::vector<Job> jobs;   ///< The first is the one asked about; the others run beside it.
  std::uint32_t npus = 0;  ///< The count that the cluster was sized for; 0 if it kept its own.
  /// The jobs must have a rank for every NPU, as ASTRA-sim's files imply unless `--npus` is given.
  bool fill_cluster = false;
  double speed_spread = 0;
  std::vector<SlowNpu> slow_npus;
  std::vector<NpuFault> npu_faults;
  backends::Backend backend = backends::Backend::flow;
  std::shared_ptr<const backends::TransportSettings>
      transport;                                    ///< Null until one of its keys is given.
  std::shared_ptr<const ForecastOptions> forecast;  ///< Likewise.
  Grain grain = Grain::phases;
  bool shortcuts = true;
  std::uint64_t seed = 1;
  unsigned threads = 1;             ///< For reading; a simulation itself runs on one.
  std::vector<std::string> inputs;  ///< The files that filled in these settings.
  Warnings warnings;                ///< From reading the files behind these settings.
  SharedInputs* shared = nullptr;   ///< Files that are read for many runs; null for a single one.
};

}  // namespace astra::simulation
