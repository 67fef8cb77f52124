#include "collectives/synthesis/own_phases.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "collectives/synthesis/library.hpp"

namespace astra::collectives::synthesis {

OwnPhases::OwnPhases(std::span<const topologies::DimensionSpec> dimensions) {
  for (std::uint32_t dimension = 0; dimension < dimensions.size(); ++dimension) {
    for (const std::string& path : dimensions[dimension].schedule_files) {
      const ChunkSchedule chunk_schedule = Library::read_chunk_schedule(path);
      const auto& [kind, root, steps] = chunk_schedule.collective;
      if (has_root(kind)) {
        throw InputError{
            {path},
            fmt::format("a {} cannot be a phase, since its root moves with the caller's",
                        name_of(kind, kCollectiveKinds)),
            "give it to --collective-schedule, for the whole group"};
      }
      files_.push_back({.path = path,
                        .name = chunk_schedule.name,
                        .dimension = dimension,
                        .kind = kind,
                        .steps = steps});
    }
  }
}

std::string OwnPhases::fill(Phase& phase, std::uint32_t dimension) {
  const auto file = std::ranges::find_if(files_, [&](const File& one) {
    return one.dimension == dimension && one.kind == phase.pattern.kind &&
           one.steps->members == phase.pattern.members;
  });
  if (file == files_.end()) return {};
  file->is_used = true;
  phase.pattern = {.kind = file->kind, .members = file->steps->members};
  phase.steps = file->steps;
  return file->name;
}

void OwnPhases::refuse_unused() const {
  const auto unused = std::ranges::find(files_, false, &File::is_used);
  if (unused == files_.end()) return;
  throw InputError{
      {unused->path},
      fmt::format("no phase of this run on its dimension takes this {} among {} NPUs",
                  name_of(unused->kind, kCollectiveKinds), unused->steps->members),
      "NCCL's collectives have no phases, so give an --algorithm such as ring; an all-reduce is "
      "then a reduce-scatter and an all-gather on each dimension but the outermost"};
}

}  // namespace astra::collectives::synthesis
