#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "astra_core/ids.hpp"
#include "astra_core/keys/section.hpp"
#include "astra_core/names.hpp"
#include "astra_core/units.hpp"
#include "workloads/transformer/stack.hpp"
#include "workloads/workload.hpp"

namespace astra::workloads {

struct PipelineTable;

enum class Precision : std::uint8_t { bf16, fp16, fp8, fp32, fp4 };

/// Of one value, without its share of a scale.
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

/// What data parallelism shards. Each stage of ZeRO includes the ones before.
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
  pass,      ///< They are freed after each use: FSDP's `reshard_after_forward`.
  backward,  ///< From a micro-batch's forward pass to its backward pass.
  step,      ///< Over all micro-batches: FSDP without `reshard_after_backward`.
};

constexpr auto kWeightKeepings = std::to_array<Named<KeepWeights>>({
    {"pass", KeepWeights::pass},
    {"backward", KeepWeights::backward},
    {"step", KeepWeights::step},
});

/// How replicas that shard the optimiser's state sum their gradients.
enum class GradientExchange : std::uint8_t {
  reduce_scatter,
  all_reduce,  ///< Of whole gradients in fp32.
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
constexpr LayerParts kProjections = 8U;  ///< Those that give queries, keys and values.
constexpr LayerParts kFeedForward = 16U;
/// Every second multiply by a weight, as in torchtitan's selective checkpointing.
constexpr LayerParts kAlternateGemms = 32U;

enum class PipelineSchedule : std::uint8_t {
  one_forward_one_backward,
  gpipe,
  interleaved,  ///< 1F1B that has two chunks a stage unless `vpp` is given.
  zero_bubble_1p,
  zero_bubble_2p,
  zero_bubble_v,
  dualpipe,
  dualpipe_v,
  table,  ///< The user's own, in `Plan::schedule_table`.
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

/// How layers that divide among a pipeline's chunks are shared. Any others are shared by time.
enum class LayerSplit : std::uint8_t { time, even };

constexpr auto kLayerSplits = std::to_array<Named<LayerSplit>>({
    {"time", LayerSplit::time},
    {"even", LayerSplit::even},
});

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

enum class TensorOverlap : std::uint8_t {
  none,
  backward,  ///< A collective runs beside a gradient's multiply that is independent of it.
  full,      ///< The others are pipelined with the multiply that they feed or follow.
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

/// The axis along which neighbouring ranks differ comes first.
using AxisOrder = std::array<ParallelAxis, 5>;

/// Megatron's two orders: its default, and the one that keeps each pipeline together.
constexpr AxisOrder kPipelineOutermost{ParallelAxis::tensor, ParallelAxis::context,
                                       ParallelAxis::expert, ParallelAxis::data,
                                       ParallelAxis::pipeline};
constexpr AxisOrder kDataOutermost{ParallelAxis::tensor, ParallelAxis::context,
                                   ParallelAxis::expert, ParallelAxis::pipeline,
                                   ParallelAxis::data};

/// "tp-cp-ep-dp-pp".
[[nodiscard]] std::string describe_order(const AxisOrder& order);

/// "none", or such as "optimizer+activations".
[[nodiscard]] std::string describe_offloads(Offloads offloads);

/// How a model is trained. `plan_keys()` says what each member means.
struct Plan {  // NOLINT(clang-analyzer-optin.performance.Padding): members lie by meaning.
  // Left at 0, or automatic, these are for `resolve_plan` to settle.
  std::uint32_t tp = 0;
  std::uint32_t pp = 0;
  std::uint32_t dp = 0;
  std::uint32_t cp = 0;
  std::uint32_t ep = 0;
  std::uint32_t etp = 0;
  std::uint32_t vpp = 0;
  std::uint32_t global_batch = 0;
  std::uint32_t micro_batch = 0;
  std::uint32_t seq_len = 0;
  Recompute recompute = Recompute::automatic;
  std::uint32_t shard_size = 0;

  LayerParts selective_parts = kAttentionCore;
  double recompute_layers = 1;
  FusedKernels fused = kAllFused;
  std::uint32_t lora_rank = 0;
  Zero zero = Zero::optimizer;
  KeepWeights keep_weights = KeepWeights::pass;
  bool keep_gradients = false;
  GradientExchange gradient_exchange = GradientExchange::reduce_scatter;
  Offloads offload = 0;
  Precision precision = Precision::bf16;
  Precision gradient_precision = Precision::fp32;
  bool fp8_parameters = false;
  PipelineSchedule pipeline_schedule = PipelineSchedule::one_forward_one_backward;
  std::string schedule_file;
  std::shared_ptr<const PipelineTable> schedule_table;  ///< What that file holds.
  std::vector<std::uint32_t> chunk_layers;              ///< Empty if they are left open.
  std::uint32_t first_chunk_layers = kNone;
  std::uint32_t last_chunk_layers = kNone;
  LayerSplit layer_split = LayerSplit::time;
  bool sequence_parallel = true;
  bool scatter_activations = true;
  bool flash_attention = true;
  ContextExchange context_exchange = ContextExchange::ring;
  ExpertDispatch expert_dispatch = ExpertDispatch::per_expert;
  Precision dispatch_precision = Precision::bf16;
  double expert_imbalance = 0;
  double expert_skew = 0;
  std::uint32_t expert_seed = 1;
  double expert_capacity = 0;  ///< 0 for no limit, so that no token is dropped.
  bool pad_to_capacity = false;
  AxisOrder order = kPipelineOutermost;

  std::uint32_t local_steps = 1;
  std::uint32_t outer_fragments = 1;
  std::uint32_t outer_overlap = 0;
  Precision outer_precision = Precision::fp32;

  Bytes bucket_size = 128_MiB;
  std::uint32_t prefetch = 1;
  bool overlap_gradients = true;
  bool overlap_parameters = true;
  TensorOverlap overlap_tensor = TensorOverlap::full;
  bool overlap_experts = false;
  bool overlap_pipeline = true;
  bool overlap_micro_batches = false;

  Stack stack;
  // These tell a default that was asked for, which a search must hold, from one left open.
  bool default_zero_given = false;
  bool default_order_given = false;
  bool default_schedule_given = false;
  bool default_offload_given = false;
  bool default_recompute_layers_given = false;
  /// Ranks that share the fastest network. It is no key: `resolve_plan` takes the machine's.
  std::uint32_t fast_domain = 8;
  /// An expert group lies in runs of this many members, each within a fast domain; 0 if it lies in
  /// one. It divides `ep`. It is no key: `Placer::locate` knows it.
  std::uint32_t expert_node_ranks = 0;
  /// The parts of the cluster's outermost dimension that take local steps, each with an equal run
  /// of the replicas. It divides `dp`, and is 1 without local steps. It is no key either.
  std::uint32_t sites = 1;

  // Of a request.
  [[nodiscard]] bool gives_a_degree() const { return (tp | pp | dp | cp | ep | etp) != 0; }
  [[nodiscard]] bool gives_zero() const { return default_zero_given || zero != Zero::optimizer; }
  [[nodiscard]] bool gives_order() const {
    return default_order_given || order != kPipelineOutermost;
  }
  [[nodiscard]] bool gives_schedule() const {
    return default_schedule_given ||
           pipeline_schedule != PipelineSchedule::one_forward_one_backward;
  }
  [[nodiscard]] bool gives_offload() const { return default_offload_given || offload != 0; }
  [[nodiscard]] bool gives_recompute_layers() const {
    return default_recompute_layers_given || recompute_layers != 1;
  }

  [[nodiscard]] bool fuses(FusedKernels kernels) const { return (fused & kernels) == kernels; }
  [[nodiscard]] bool offloads(Offloads what) const { return (offload & what) != 0; }

  // Of a resolved plan.
  [[nodiscard]] std::uint32_t stage_ranks() const { return tp * cp * dp; }
  [[nodiscard]] std::uint32_t ranks() const { return stage_ranks() * pp; }
  /// That each pipeline runs in a step.
  [[nodiscard]] std::uint32_t micro_batches() const { return global_batch / dp / micro_batch; }
  /// The ranks that hold the same weights: of the experts, and of all else.
  [[nodiscard]] std::uint32_t expert_replicas() const { return stage_ranks() / ep / etp; }
  [[nodiscard]] std::uint32_t replicas() const { return dp * cp; }
  /// Those of the replicas that share one sharded copy: of the experts, and of all else.
  [[nodiscard]] std::uint32_t expert_shards() const;
  [[nodiscard]] std::uint32_t shards() const {
    return shard_size > 0 ? shard_size : replicas() / sites;
  }
  [[nodiscard]] std::uint32_t expert_node_size() const {
    return expert_node_ranks == 0 ? ep : expert_node_ranks;
  }
  [[nodiscard]] double gradient_bytes() const { return bytes_of(gradient_precision); }

  friend bool operator==(const Plan&, const Plan&) = default;
};

/// A key's flag is its name with hyphens: `--global-batch`.
[[nodiscard]] const Section<Plan>& plan_keys();

}  // namespace astra::workloads
