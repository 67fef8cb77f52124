#pragma once

#include <cstdint>
#include <vector>

#include "workloads/launch/launch.hpp"

namespace astra::workloads {

/// Turns a torchtitan job into a model and settings. `given` is from `parse_toml`.
[[nodiscard]] Launch read_torchtitan(const Value& given, std::uint32_t npus, Warnings& warnings);

/// How torchtitan shares layers among chunks, where the embedding and the loss weigh as so many
/// layers. Empty if there are too few for that.
[[nodiscard]] std::vector<std::uint32_t> torchtitan_chunks(std::uint32_t layers,
                                                           std::uint32_t chunks,
                                                           std::uint32_t embedding,
                                                           std::uint32_t loss);

}  // namespace astra::workloads
