#pragma once

#include <map>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

#include "simulation/forecast/checkpoint_traffic.hpp"
#include "simulation/forecast/options.hpp"
#include "simulation/forecast/placed_step.hpp"
#include "simulation/forecast/run_model.hpp"

namespace astra::simulation::forecast {

/// The times of a checkpoint's transfers, alone and beside a step, as the engine plays them. Each
/// is remembered. `speed` multiplies the bandwidths of shared storage.
class CheckpointTimes {
 public:
  struct Sizes {
    Bytes checkpoint;
    Bytes frozen;  ///< Weights that are in no checkpoint. Each restart reads them from storage.
    Bytes data_per_step;
    /// How far the neighbour is, in ranks in the order of their NPUs.
    std::uint32_t neighbour_distance = 0;
  };

  /// Keeps a reference to the step, whose cluster has the bandwidths that are needed. Without
  /// `plays_steps`, transfers and training are taken not to contend.
  CheckpointTimes(PlacedStep& step, const Sizes& sizes, bool plays_steps);

  [[nodiscard]] Bytes largest_shard() const;
  /// The time of a step that also reads the next one's data, over that of the plain step.
  [[nodiscard]] double loading_slowness(double speed);
  /// The cost of a checkpoint's transfers, without the fixed overhead.
  [[nodiscard]] CheckpointCost cost(CheckpointMethod method, double speed);
  /// The cost of a copy that goes on from the hosts' memory to shared storage in the background.
  [[nodiscard]] CheckpointCost durable_cost(double speed);

 private:
  /// An empty path stands for the copy to a neighbour.
  using Path = std::optional<workloads::CopyPath>;
  enum class Company : std::uint8_t { alone, step };

  [[nodiscard]] Settings settings_at(double speed) const;
  [[nodiscard]] workloads::Workload loading_step();
  [[nodiscard]] double loading_seconds(double speed);
  [[nodiscard]] double play_alone(std::span<const Bytes> sizes, Path path, double speed) const;
  [[nodiscard]] double alone(Path path, double speed = 1);
  [[nodiscard]] double delay_of_steps(Path path, double speed);
  [[nodiscard]] double gather();
  [[nodiscard]] double read_of_frozen(double speed);
  [[nodiscard]] double restore(Path path, double speed);
  [[nodiscard]] CheckpointCost in_background(Path write, Path read, double speed);

  PlacedStep& step_;
  std::vector<Bytes> shards_;
  std::vector<Bytes> data_;    ///< By rank; empty if there is none.
  std::vector<Bytes> frozen_;  ///< By rank; empty if there are none.
  std::vector<Rank> neighbours_;
  bool plays_steps_;
  std::map<std::tuple<Company, Path, double>, double> known_;
  std::map<double, double> loading_seconds_;
  std::map<double, double> frozen_seconds_;
  std::optional<double> gather_;
};

}  // namespace astra::simulation::forecast
