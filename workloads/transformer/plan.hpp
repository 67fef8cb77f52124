#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "astra_core/ids.hpp"
#include "astra_core/keys/section.hpp"
#include "astra_core/units.hpp"
#include "workloads/transformer/plan_options.hpp"
#include "workloads/transformer/stack.hpp"

namespace astra::workloads {

struct PipelineTable;

/// A parallelism plan: how a model is trained on many NPUs. `plan_keys()` says what each member
/// means. A request is a plan that leaves some members open, and `resolve_plan` settles those.
struct Plan {  // NOLINT(clang-analyzer-optin.performance.Padding): members lie by meaning.
  // A request leaves one of these open by keeping it at 0, or automatic.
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
  Precision optimizer_precision = Precision::fp32;
  bool fp8_parameters = false;
  PipelineSchedule pipeline_schedule = PipelineSchedule::one_forward_one_backward;
  std::string schedule_file;
  std::shared_ptr<const PipelineTable> schedule_table;  ///< The schedule in `schedule_file`.
  /// The layers of each chunk; empty if they are left open.
  std::vector<std::uint32_t> chunk_layers;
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
  // These say that the user asked for a key's default value, which a search must then keep.
  bool default_zero_given = false;
  bool default_order_given = false;
  bool default_schedule_given = false;
  bool default_offload_given = false;
  bool default_recompute_layers_given = false;
  /// The number of ranks that share the fastest network. This and the next two members have no key,
  /// since they say where the plan lies on a cluster. `resolve_plan` takes this one from the
  /// machine.
  std::uint32_t fast_domain = 8;
  /// How many consecutive members of an expert group share a fast domain; 0 if the whole group
  /// does. It divides `ep`, and `Placer::locate` sets it.
  std::uint32_t expert_node_ranks = 0;
  /// The number of sites that take local steps; 1 without local steps. They are parts of the
  /// cluster's outermost dimension, each with an equal run of the replicas, so this divides `dp`.
  std::uint32_t sites = 1;

  // These say what a request gives, and so does not leave open.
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

  // The rest need a resolved plan.
  [[nodiscard]] std::uint32_t stage_ranks() const { return tp * cp * dp; }
  [[nodiscard]] std::uint32_t ranks() const { return stage_ranks() * pp; }
  /// The micro-batches that each pipeline runs in a step.
  [[nodiscard]] std::uint32_t micro_batches() const { return global_batch / dp / micro_batch; }
  /// The number of ranks that hold the same weights of the experts, and the same other weights.
  [[nodiscard]] std::uint32_t expert_replicas() const { return stage_ranks() / ep / etp; }
  [[nodiscard]] std::uint32_t replicas() const { return dp * cp; }
  /// How many of those replicas share one sharded copy.
  [[nodiscard]] std::uint32_t expert_shards() const;
  [[nodiscard]] std::uint32_t shards() const {
    return shard_size > 0 ? shard_size : replicas() / sites;
  }
  /// `expert_node_ranks`, with the whole group for 0.
  [[nodiscard]] std::uint32_t expert_node_size() const {
    return expert_node_ranks == 0 ? ep : expert_node_ranks;
  }
  [[nodiscard]] double gradient_bytes() const { return bytes_of(gradient_precision); }
  /// Adam's state for one trained weight: an fp32 copy of it, and two moments.
  [[nodiscard]] double adam_state_bytes() const { return 4 + (2 * bytes_of(optimizer_precision)); }

  friend bool operator==(const Plan&, const Plan&) = default;
};

/// The table of a plan's keys. A key's flag is its name with hyphens: `--global-batch`.
[[nodiscard]] const Section<Plan>& plan_keys();

}  // namespace astra::workloads
