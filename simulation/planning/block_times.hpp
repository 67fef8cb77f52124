#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <vector>

#include "simulation/planning/pipeline_replica.hpp"
#include "simulation/planning/space.hpp"
#include "simulation/planning/timed_run.hpp"
#include "workloads/transformer/step/layer_split.hpp"

namespace astra::simulation::parallelism {

/// The seconds of the passes over each kind of block.
struct PassTimes {
  /// By `PassKind`. The halves of a backward pass are zero unless a plan of the space splits it.
  std::array<workloads::PerBlock, 4> by_kind;
  /// The same if a pass in the same slot hides all its waits for all-to-alls.
  std::array<workloads::PerBlock, 4> hidden;
  workloads::PerBlock both;  ///< A forward and a whole backward pass, one after the other.
  /// The least that the two take under any of the space's schedules.
  workloads::PerBlock least;

  [[nodiscard]] const workloads::PerBlock& of(workloads::PassKind kind) const {
    return by_kind[index_of(kind)];
  }
};

/// The generator's blocks for the plans of one shape, and how long their passes take.
class BlockTimes {
 public:
  /// Keeps references to all but the plan.
  BlockTimes(const Problem& problem, const Space& space, workloads::Plan plan, WorkMeter& meter);
  BlockTimes(const BlockTimes&) = delete;
  BlockTimes& operator=(const BlockTimes&) = delete;

  /// The blocks, at the load of the busiest experts.
  [[nodiscard]] const workloads::ModelBlocks& blocks() const { return blocks_; }
  /// The times by which the generator shares layers among stages.
  [[nodiscard]] const workloads::PerBlock& nominal() const { return nominal_; }
  /// The least compute of a micro-batch at an NPU's nominal speed, as the job scales it.
  [[nodiscard]] const workloads::PerBlock& compute() const { return compute_; }
  /// Whether the blocks wait for all-to-alls, which a schedule that pairs passes would hide.
  [[nodiscard]] bool has_all_to_alls() const;
  /// The engine's times for the passes on one rank of a replica, with their communication.
  [[nodiscard]] const PassTimes& passes(PipelineReplica& replica, std::uint32_t stage,
                                        Outlook outlook);

 private:
  struct PassProgram {
    std::uint32_t block = 0;  ///< The kind of block.
    workloads::PassKind pass{};
    /// The pass does not wait for its all-to-alls, which is a pair's best case.
    bool hides_waits = false;
    RoleProgram program;
  };

  void write_program(std::uint32_t block, workloads::PassKind pass, bool hides_waits);
  void write_programs();

  const Problem& problem_;
  const Space& space_;
  workloads::Plan plan_;
  WorkMeter& meter_;
  workloads::ModelBlocks blocks_;
  workloads::PerBlock nominal_;
  workloads::PerBlock compute_;
  std::vector<PassProgram> programs_;
  /// The roles in which the programs send or call collectives.
  std::vector<workloads::Role> roles_;
  std::map<std::pair<std::uint64_t, double>, PassTimes> passes_;  ///< By fingerprint and slowness.
};

}  // namespace astra::simulation::parallelism
