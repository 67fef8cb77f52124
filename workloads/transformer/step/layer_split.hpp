#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "workloads/transformer/step/block.hpp"

// How a model's layers are shared among the chunks of a pipeline. The first chunk
// also has the embedding, and the last has the loss and any prediction layers.

namespace astra::workloads {

/// By kind of block: a count of blocks, or the seconds of a forward and a backward pass over one.
using PerBlock = std::vector<double>;

[[nodiscard]] PerBlock compute_times(const ModelBlocks& blocks);
/// The blocks of the whole model.
[[nodiscard]] PerBlock block_counts(const BlockOrder& order);
/// The kinds of each chunk's layers, given how many it has.
using ChunkLayers = std::vector<std::span<const std::uint32_t>>;
[[nodiscard]] ChunkLayers layers_of_chunks(const BlockOrder& order,
                                           std::span<const std::uint32_t> layers);
/// The sum of the times of all a chunk's blocks.
[[nodiscard]] double chunk_time(const BlockOrder& order, const ChunkLayers& chunks,
                                std::size_t chunk, const PerBlock& times);
[[nodiscard]] double total_time(const PerBlock& counts, const PerBlock& times);

/// Whether every chunk but the first and the last can have a layer, unless the plan lists them all.
[[nodiscard]] bool can_split_layers(const Model& model, const Plan& plan);

/// For each chunk: those that the plan lists, or else so that the busiest stage takes least time.
/// Layers that divide are shared evenly if the plan says so, or if that is nearly as good. Needs
/// `can_split_layers`.
[[nodiscard]] std::vector<std::uint32_t> layers_by_chunk(const BlockOrder& order, const Plan& plan,
                                                         const PerBlock& times);

/// "7, 14 x 8, 7".
[[nodiscard]] std::string describe_layers(std::span<const std::uint32_t> layers);

}  // namespace astra::workloads
