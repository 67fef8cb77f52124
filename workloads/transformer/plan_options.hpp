#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "astra_core/ids.hpp"
#include "astra_core/names.hpp"
#include "workloads/workload.hpp"

// The options of a parallelism plan, each with the names that users write for it.

namespace astra::workloads {

enum class Precision : std::uint8_t { bf16, fp16, fp8, fp32, fp4 };

/// The bytes of one value, without its share of a scaling factor.
[[nodiscard]] constexpr double bytes_of(Precision precision) {
  constexpr auto kBytes = std::to_array({2.0, 2.0, 1.0, 4.0, 0.5});
  return kBytes[index_of(precision)];
}

constexpr auto kPrecisions = std::to_array<Named<Precision>>({
    {"bf16", Precision::bf16},
    {"fp16", Precision::fp16},
    {"fp8", Precision::fp8},
});

constexpr auto kGradientPrecisions = std::to_array<Named<Precision>>({
    {"fp32", Precision::fp32},
    {"bf16", Precision::bf16},
    {"fp16", Precision::fp16},
});

constexpr auto kOptimizerPrecisions = std::to_array<Named<Precision>>({
    {"fp32", Precision::fp32},
    {"bf16", Precision::bf16},
});

constexpr auto kDispatchPrecisions = std::to_array<Named<Precision>>({
    {"bf16", Precision::bf16},
    {"fp8", Precision::fp8},
});

constexpr auto kOuterPrecisions = std::to_array<Named<Precision>>({
    {"fp32", Precision::fp32},
    {"bf16", Precision::bf16},
    {"fp16", Precision::fp16},
    {"fp8", Precision::fp8},
    {"fp4", Precision::fp4},
    {"int8", Precision::fp8},
    {"int4", Precision::fp4},
});

/// What data parallelism shards. Each ZeRO stage includes the ones before.
enum class Zero : std::uint8_t { none, optimizer, gradients, weights };

constexpr auto kZeroStages = std::to_array<Named<Zero>>({
    {"0", Zero::none},
    {"1", Zero::optimizer},
    {"2", Zero::gradients},
    {"3", Zero::weights},
    {"none", Zero::none},
    {"fsdp", Zero::weights},
});

/// Until when a rank keeps the whole weights that ZeRO 3 has gathered.
enum class KeepWeights : std::uint8_t {
  pass,      ///< The weights are freed after each use: FSDP's `reshard_after_forward`.
  backward,  ///< They are kept from a micro-batch's forward pass to its backward pass.
  step,      ///< They are kept for all micro-batches: FSDP without `reshard_after_backward`.
};

constexpr auto kWeightKeepings = std::to_array<Named<KeepWeights>>({
    {"pass", KeepWeights::pass},
    {"backward", KeepWeights::backward},
    {"step", KeepWeights::step},
});

/// How replicas that shard the optimiser's state sum their gradients.
enum class GradientExchange : std::uint8_t {
  reduce_scatter,
  all_reduce,  ///< An all-reduce of whole gradients in fp32.
};

constexpr auto kGradientExchanges = std::to_array<Named<GradientExchange>>({
    {"reduce-scatter", GradientExchange::reduce_scatter},
    {"all-reduce", GradientExchange::all_reduce},
});

/// What is kept in the host's memory, as bits.
using Offloads = std::uint32_t;
constexpr Offloads kOffloadOptimizer = 1U;
constexpr Offloads kOffloadActivations = 2U;
constexpr Offloads kOffloadWeights = 4U;

/// The element-wise work that runs as fused kernels, as bits.
using FusedKernels = std::uint32_t;
constexpr FusedKernels kFusedNorms = 1U;
constexpr FusedKernels kFusedActivation = 2U;
constexpr FusedKernels kFusedRotary = 4U;
constexpr FusedKernels kFusedLoss = 8U;
constexpr FusedKernels kFusedOptimizer = 16U;
constexpr FusedKernels kAllFused = 31U;

/// Activation recomputation, which is also called activation checkpointing.
enum class Recompute : std::uint8_t { automatic, none, selective, full };

constexpr auto kRecomputations = std::to_array<Named<Recompute>>({
    {"auto", Recompute::automatic},
    {"none", Recompute::none},
    {"selective", Recompute::selective},
    {"full", Recompute::full},
});

/// The parts of a layer that selective recomputation can repeat, as bits.
using LayerParts = std::uint32_t;
constexpr LayerParts kAttentionCore = 1U;
constexpr LayerParts kNorms = 2U;
constexpr LayerParts kActivation = 4U;
constexpr LayerParts kProjections = 8U;  ///< The GEMMs that give queries, keys and values.
constexpr LayerParts kFeedForward = 16U;
/// Every second GEMM by a weight, as in torchtitan's selective checkpointing.
constexpr LayerParts kAlternateGemms = 32U;

/// The order in which a pipeline's stages run their passes.
enum class PipelineSchedule : std::uint8_t {
  one_forward_one_backward,
  gpipe,
  interleaved,  ///< 1F1B that has two chunks a stage unless `vpp` is given.
  zero_bubble_1p,
  zero_bubble_2p,
  zero_bubble_v,
  dualpipe,
  dualpipe_v,
  table,  ///< The user's own schedule, in `Plan::schedule_table`.
};

constexpr auto kPipelineSchedules = std::to_array<Named<PipelineSchedule>>({
    {"1f1b", PipelineSchedule::one_forward_one_backward},
    {"gpipe", PipelineSchedule::gpipe},
    {"interleaved", PipelineSchedule::interleaved},
    {"zb-1p", PipelineSchedule::zero_bubble_1p},
    {"zb-2p", PipelineSchedule::zero_bubble_2p},
    {"zb-v", PipelineSchedule::zero_bubble_v},
    {"dualpipe", PipelineSchedule::dualpipe},
    {"dualpipe-v", PipelineSchedule::dualpipe_v},
    {"table", PipelineSchedule::table},
});

/// How a number of layers that divides evenly is shared among a pipeline's chunks. Any other number
/// is always shared by time.
enum class LayerSplit : std::uint8_t { time, even };

constexpr auto kLayerSplits = std::to_array<Named<LayerSplit>>({
    {"time", LayerSplit::time},
    {"even", LayerSplit::even},
});

/// How context parallelism communicates: by ring attention, or by all-to-all as in Ulysses.
enum class ContextExchange : std::uint8_t { ring, all_to_all };

constexpr auto kContextExchanges = std::to_array<Named<ContextExchange>>({
    {"ring", ContextExchange::ring},
    {"all-to-all", ContextExchange::all_to_all},
});

/// The copies of a token that cross the network to its experts.
enum class ExpertDispatch : std::uint8_t { per_expert, per_node };

constexpr auto kExpertDispatches = std::to_array<Named<ExpertDispatch>>({
    {"per-expert", ExpertDispatch::per_expert},
    {"per-node", ExpertDispatch::per_node},
});

/// Which tensor-parallel collectives run beside compute.
enum class TensorOverlap : std::uint8_t {
  none,
  /// Those of the backward pass that are independent of a gradient's GEMM run beside it.
  backward,
  full,  ///< The others are also pipelined with the GEMM that they feed or follow.
};

constexpr auto kTensorOverlaps = std::to_array<Named<TensorOverlap>>({
    {"true", TensorOverlap::full},
    {"false", TensorOverlap::none},
    {"backward", TensorOverlap::backward},
    {"on", TensorOverlap::full},
    {"off", TensorOverlap::none},
    {"yes", TensorOverlap::full},
    {"no", TensorOverlap::none},
    {"1", TensorOverlap::full},
    {"0", TensorOverlap::none},
});

/// How ranks are numbered. The axis along which neighbouring ranks differ comes first.
using AxisOrder = std::array<ParallelAxis, 5>;

/// Megatron's two orders: its default, and the one that keeps each pipeline together.
constexpr AxisOrder kPipelineOutermost{ParallelAxis::tensor, ParallelAxis::context,
                                       ParallelAxis::expert, ParallelAxis::data,
                                       ParallelAxis::pipeline};
constexpr AxisOrder kDataOutermost{ParallelAxis::tensor, ParallelAxis::context,
                                   ParallelAxis::expert, ParallelAxis::pipeline,
                                   ParallelAxis::data};

/// An order as users write it: "tp-cp-ep-dp-pp".
[[nodiscard]] std::string describe_order(const AxisOrder& order);

/// Offloads as users write them: "none", or such as "optimizer+activations".
[[nodiscard]] std::string describe_offloads(Offloads offloads);

}  // namespace astra::workloads
