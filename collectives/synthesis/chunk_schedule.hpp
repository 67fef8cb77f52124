#pragma once

#include <memory>
#include <optional>
#include <string>

#include "collectives/nccl/constants.hpp"
#include "collectives/synthesis/to_schedule.hpp"
#include "collectives/synthesis/trees/forest.hpp"

namespace astra::collectives::synthesis {

constexpr const char* kTimetableName = "synthesized";
constexpr const char* kTreesName = "synthesized trees";

/// How a run can play trees.
enum class TreePlay : std::uint8_t {
  in_chunks,     ///< Message by message, on the network's own routes.
  on_routes,     ///< As streams, on those routes.
  on_any_paths,  ///< As streams, on paths of their choice and through switches that reduce.
};

/// A verified collective that a group can run in place of a built-in algorithm.
struct ChunkSchedule {
  /// Its kind, root and steps. There are no steps if there are trees.
  ExplicitCollective collective;
  std::string name;  ///< Its name for people: "synthesized", or that of its file.
  std::uint32_t chunks = 1;
  std::optional<nccl::Protocol> protocol;      ///< NCCL's protocol, if its file names one.
  std::shared_ptr<const PlantedForest> trees;  ///< Null for explicit steps.
};

/// What the common verifier finds wrong with the trees.
[[nodiscard]] std::optional<std::string> fault_of(const Forest& forest);

/// The schedule that streams along trees which have passed the verifier. `least_pace` is as for
/// `PlantedForest`.
[[nodiscard]] ChunkSchedule streamed(Forest forest, std::string name,
                                     const topologies::Topology& topology,
                                     std::span<const NpuId> npus, double least_pace = 0);
/// The schedule that sends whole chunks along the trees, message by message.
[[nodiscard]] ChunkSchedule chunked(const Forest& forest, std::string name);

}  // namespace astra::collectives::synthesis
