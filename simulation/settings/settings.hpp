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

// The resolved settings: everything that decides a simulation, once flags, files and presets have
// been read.

namespace astra::backends {
struct TransportSettings;
}

namespace astra::simulation {

struct Fleet;
struct ForecastOptions;

/// The granularity at which a collective is played.
enum class Grain : std::uint8_t {
  messages,  ///< Every message of every rank is played.
  phases,    ///< A collective starts when its last rank calls it, and each phase is one transfer.
};

constexpr auto kGrains = std::to_array<Named<Grain>>({
    {"messages", Grain::messages},
    {"phases", Grain::phases},
});

/// Where the times of a workload's operations come from.
enum class Timing : std::uint8_t {
  automatic,  ///< Compute takes its recorded duration, or else the roofline's time.
  roofline,   ///< Compute takes the roofline's time if its work is known, or else its duration.
  recorded,   ///< Compute takes its recorded duration.
  replay,     ///< Every operation takes its recorded duration, and there is no network.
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

/// Memory beyond the NPUs, which a Chakra trace's loads and stores reach.
struct RemoteMemory {
  MemorySharing sharing = MemorySharing::none;
  std::uint32_t npus_per_node = 1;
  Time latency{};
  Bandwidth bandwidth;  ///< Above zero unless there is no memory.
};

/// The bandwidths that copies to and from storage cross. Zero means that one is not given.
struct StorageLinks {
  Bandwidth bandwidth;       ///< The storage that all nodes share, each way.
  Bandwidth read_bandwidth;  ///< If given, reads from shared storage have this instead.
  /// A node's storage NICs. Without them, copies use the NPUs' links.
  Bandwidth server_bandwidth;
  Bandwidth disk_bandwidth;  ///< A node's local disks, each way.
};

/// The hardware, and the way in which it runs collectives.
struct Cluster {
  std::string name;  ///< The name of the preset or the file, for reports.
  workloads::Npu npu;
  topologies::NetworkSpec network;
  collectives::CollectivePolicy collectives;
  /// How many collectives, sends and remote accesses a rank runs at once. With 0, it runs one for
  /// each communicator or peer.
  std::uint32_t streams = 0;
  RemoteMemory remote_memory;
  topologies::Prices prices;
  StorageLinks storage;
  /// Power ratings and failure rates. Null until one of their keys is given.
  std::shared_ptr<const Fleet> fleet;
};

/// How a model is trained.
struct Training {
  std::map<std::string, std::string> model_changes;  ///< Keys of `model_keys()`, and their values.
  workloads::Plan plan;
  workloads::TrainingRun run;
  /// The first training key or flag that the user gave, for messages.
  std::string first_given;
};

/// One workload, with its place on the cluster and the factors that scale it.
struct Job {
  std::string name;
  workloads::WorkloadFiles workload;  ///< The path may also name a model.
  Timing timing = Timing::automatic;
  double compute_scale = 1;        ///< Multiplies the times of device and host alike.
  double device_scale = 1;         ///< Multiplies only the device's times, as another GPU would.
  double host_scale = 1;           ///< Multiplies only the host's times.
  double communication_scale = 1;  ///< Multiplies the sizes of collectives and sends.
  /// NPUs that the job is to use, where its workload does not say; 0 for all that are free.
  std::uint32_t npus = 0;
  /// "packed", "spread", "random", or a file that lists an NPU for each rank.
  std::string placement = "packed";
  std::optional<Training> training;  ///< Only a model may have this.
  // The next two apply only to a job that runs beside the first.
  Time start{};
  /// How many times the workload runs, with 0 for as long as the first job does. If it is not
  /// given, a model runs for that long, and any other workload runs once.
  std::optional<std::uint32_t> repeat;

  [[nodiscard]] double device_factor() const { return compute_scale * device_scale; }
  [[nodiscard]] double host_factor() const { return compute_scale * host_scale; }
};

/// A straggler: an NPU that computes more slowly for the whole run.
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

/// The input of `simulate`. `resolve_settings` fills it in, and `settings_table` has a key for each
/// member that a user can set.
struct Settings {
  Cluster cluster;
  /// If set, collectives use the algorithms that would be chosen on this other cluster.
  std::shared_ptr<const Cluster> collectives_chosen_for;
  std::vector<Job> jobs;  ///< The first job is reported on, and the others run beside it.
  /// The NPU count that the network was resized for, or 0 if it kept its size.
  std::uint32_t npus = 0;
  /// The jobs must have a rank for every NPU, as ASTRA-sim's files imply unless `--npus` is given.
  bool fill_cluster = false;
  double speed_spread = 0;
  std::vector<SlowNpu> slow_npus;
  std::vector<NpuFault> npu_faults;
  backends::Backend backend = backends::Backend::flow;
  /// The packet backend's transport. Null until one of its keys is given.
  std::shared_ptr<const backends::TransportSettings> transport;
  /// How a long run is managed. Null until one of its keys is given.
  std::shared_ptr<const ForecastOptions> forecast;
  Grain grain = Grain::phases;
  bool shortcuts = true;
  std::uint64_t seed = 1;

  // The rest change no result. They say how to run, and what reading the settings found.
  unsigned threads = 1;             ///< For reading and searching. One simulation uses one thread.
  SharedInputs* shared = nullptr;   ///< A cache of files that many runs read; null for one run.
  std::vector<std::string> inputs;  ///< The files that filled in these settings.
  Warnings warnings;                ///< The warnings that reading those files gave.
};

}  // namespace astra::simulation
