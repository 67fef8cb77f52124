#include "collectives/synthesis/chunk_schedule.hpp"

#include <utility>

namespace astra::collectives::synthesis {

std::optional<std::string> fault_of(const Forest& forest) {
  return to_explicit(in_chunks(forest, true)).fault();
}

ChunkSchedule streamed(Forest forest, std::string name, const topologies::Topology& topology,
                       std::span<const NpuId> npus, double least_pace) {
  ChunkSchedule chunk_schedule{
      .collective = {.kind = forest.kind}, .name = std::move(name), .chunks = size32(forest.trees)};
  chunk_schedule.trees =
      std::make_shared<const PlantedForest>(std::move(forest), topology, npus, least_pace);
  return chunk_schedule;
}

ChunkSchedule chunked(const Forest& forest, std::string name) {
  const Timetable timetable = in_chunks(forest, false);
  return {to_explicit(timetable), std::move(name), timetable.task.chunks_each};
}

}  // namespace astra::collectives::synthesis
