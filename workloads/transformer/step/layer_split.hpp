#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "workloads/transformer/step/block.hpp"

// How a model's layers are shared among the chunks of a pipeline. The first chunk
// also has the embedding, and the last has the loss and any prediction layers.

namespace astra::workloads {

/// A number for each kind of block, such as a count or a time.
using PerBlock = std::vector<double>;

/// The seconds of a forward and a backward pass over each kind of block.
[[nodiscard]] PerBlock compute_times(const ModelBlocks& blocks);
/// How many blocks of each kind the whole model has.
[[nodiscard]] PerBlock block_counts(const BlockOrder& order);
/// The kinds of each chunk's layers, given how many it has.
using ChunkLayers = std::vector<std::span<const std::uint32_t>>;
[[nodiscard]] ChunkLayers layers_of_chunks(const BlockOrder& order,
                                           std::span<const std::uint32_t> layers);
/// The sum of the times of all a chunk's blocks.
[[nodiscard]] double chunk_time(const BlockOrder& order, const ChunkLayers& chunks,
                                std::size_t chunk, const PerBlock& times);
[[nodiscard]] double total_time(const PerBlock& counts, const PerBlock& times);

/// Whether every chunk but the first and the last can have a layer. It is true if the plan lists
/// each chunk's layers.
[[nodiscard]] bool can_split_layers(const Model& model, const Plan& plan);

/// The number of layers in each chunk: as the plan lists them, or else so that the busiest stage
/// takes least time. A number that divides is shared evenly if the plan says so, or if that is
/// nearly as good. The plan must pass `can_split_layers`.
[[nodiscard]] std::vector<std::uint32_t> layers_by_chunk(const BlockOrder& order, const Plan& plan,
                                                         const PerBlock& times);

/// The chunks' layers in short: "7, 14 x 8, 7".
[[nodiscard]] std::string describe_layers(std::span<const std::uint32_t> layers);

}  // namespace astra::workloads
