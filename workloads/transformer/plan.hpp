#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>

#include "astra_core/ids.hpp"
#include "astra_core/names.hpp"
#include "astra_core/units.hpp"
#include "workloads/transformer/member_key.hpp"
#include "workloads/transformer/stack.hpp"
#include "workloads/workload.hpp"

namespace astra {

enum class Precision : std::uint8_t { bf16, fp16, fp8, fp32 };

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

enum class PipelineSchedule : std::uint8_t {
  one_forward_one_backward,
  gpipe,
  interleaved,  ///< 1F1B that has two chunks a stage unless `vpp` is given.
};

constexpr auto kPipelineSchedules = std::to_array<Named<PipelineSchedule>>({
    {"1f1b", PipelineSchedule::one_forward_one_backward},
    {"gpipe", PipelineSchedule::gpipe},
    {"interleaved", PipelineSchedule::interleaved},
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

/// How a model is trained. `plan_keys()` says what each member means.
struct Plan {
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

  LayerParts selective_parts = kAttentionCore;
  Zero zero = Zero::optimizer;
  Precision precision = Precision::bf16;
  Precision gradient_precision = Precision::fp32;
  bool fp8_parameters = false;
  PipelineSchedule pipeline_schedule = PipelineSchedule::one_forward_one_backward;
  std::uint32_t first_chunk_layers = kNone;
  std::uint32_t last_chunk_layers = kNone;
  LayerSplit layer_split = LayerSplit::time;
  bool sequence_parallel = true;
  bool scatter_activations = true;
  bool flash_attention = true;
  ContextExchange context_exchange = ContextExchange::ring;
  ExpertDispatch expert_dispatch = ExpertDispatch::per_expert;
  double expert_imbalance = 0;
  AxisOrder order = kPipelineOutermost;

  Bytes bucket_size = 128_MiB;
  std::uint32_t prefetch = 1;
  bool overlap_gradients = true;
  bool overlap_parameters = true;
  TensorOverlap overlap_tensor = TensorOverlap::full;
  bool overlap_experts = false;
  bool overlap_pipeline = true;

  Stack stack;
  // These two tell a default that was asked for, which a search must hold, from one left open.
  bool default_zero_given = false;
  bool default_order_given = false;
  /// Ranks that share the fastest network. It is no key: `resolve_plan` takes the machine's.
  std::uint32_t fast_domain = 8;
  /// An expert group lies in runs of this many members, each within a fast domain; 0 if it lies in
  /// one. It divides `ep`. It is no key: `Placer::locate` knows it.
  std::uint32_t expert_node_ranks = 0;

  // Of a request.
  [[nodiscard]] bool gives_a_degree() const { return (tp | pp | dp | cp | ep | etp) != 0; }
  [[nodiscard]] bool gives_zero() const { return default_zero_given || zero != Zero::optimizer; }
  [[nodiscard]] bool gives_order() const {
    return default_order_given || order != kPipelineOutermost;
  }

  // Of a resolved plan.
  [[nodiscard]] std::uint32_t stage_ranks() const { return tp * cp * dp; }
  [[nodiscard]] std::uint32_t ranks() const { return stage_ranks() * pp; }
  /// That each pipeline runs in a step.
  [[nodiscard]] std::uint32_t micro_batches() const { return global_batch / dp / micro_batch; }
  /// The ranks that hold the same weights: of the experts, and of all else.
  [[nodiscard]] std::uint32_t expert_replicas() const { return stage_ranks() / ep / etp; }
  [[nodiscard]] std::uint32_t replicas() const { return dp * cp; }
  [[nodiscard]] std::uint32_t expert_node_size() const {
    return expert_node_ranks == 0 ? ep : expert_node_ranks;
  }
  [[nodiscard]] double gradient_bytes() const {
    return gradient_precision == Precision::fp32 ? 4 : 2;
  }

  friend bool operator==(const Plan&, const Plan&) = default;
};

/// A key's flag is its name with hyphens: `--global-batch`.
[[nodiscard]] std::span<const MemberKey<Plan>> plan_keys();

}  // namespace astra
