#include "workloads/transformer/plan.hpp"

#include <algorithm>
#include <vector>

#include "astra_core/limits.hpp"
#include "workloads/transformer/model.hpp"

namespace astra {
namespace {

/// Keeps the product of all the degrees within 64 bits.
constexpr std::uint32_t kMaxDegree = 4096;

constexpr auto kAxisAbbreviations = std::to_array<Named<ParallelAxis>>({
    {"tp", ParallelAxis::tensor},
    {"cp", ParallelAxis::context},
    {"ep", ParallelAxis::expert},
    {"dp", ParallelAxis::data},
    {"pp", ParallelAxis::pipeline},
});

constexpr auto kLayerParts = std::to_array<Named<LayerParts>>({
    {"attention", kAttentionCore},
    {"norms", kNorms},
    {"activation", kActivation},
    {"projections", kProjections},
    {"feed_forward", kFeedForward},
});

/// The choices that a field lists, in its order.
auto parse_listed_choices(const Field& field, std::string_view separators, const auto& table) {
  std::vector<decltype(table[0].value)> values;
  for (std::string_view rest = field.text; !rest.empty();) {
    const std::string_view word = rest.substr(0, rest.find_first_of(separators));
    if (!word.empty()) values.push_back(parse_choice({word, field.name, field.where}, table));
    rest.remove_prefix(std::min(word.size() + 1, rest.size()));
  }
  return values;
}

AxisOrder parse_axis_order(const Field& field) {
  const std::vector<ParallelAxis> axes = parse_listed_choices(field, "-, ", kAxisAbbreviations);
  AxisOrder order = Plan{}.order;
  if (!std::ranges::is_permutation(axes, order)) {
    field.refuse("does not name each axis once", "write it like tp-cp-ep-dp-pp, innermost first");
  }
  std::ranges::copy(axes, order.begin());
  return order;
}

void set_axis_order(Plan& plan, const Field& field) {
  const bool open = same_name(field.text, "auto");
  plan.order = open ? kPipelineOutermost : parse_axis_order(field);
  plan.default_order_given = !open && plan.order == kPipelineOutermost;
}

void set_zero_stage(Plan& plan, const Field& field) {
  const bool open = same_name(field.text, "auto");
  plan.zero = open ? Zero::optimizer : parse_choice(field, kZeroStages);
  plan.default_zero_given = !open && plan.zero == Zero::optimizer;
}

LayerParts parse_layer_parts(const Field& field) {
  LayerParts parts = 0;
  for (const LayerParts part : parse_listed_choices(field, "+, ", kLayerParts)) parts |= part;
  if (parts == 0) field.refuse("names no part of a layer", "write it like attention+norms");
  return parts;
}

std::string print_layer_parts(LayerParts parts) {
  std::string text;
  for (const auto& [name, part] : kLayerParts) {
    if ((parts & part) != 0) text += fmt::format("{}{}", text.empty() ? "" : "+", name);
  }
  return text;
}

}  // namespace

std::string describe_order(const AxisOrder& order) {
  std::string text;
  for (const ParallelAxis axis : order) {
    text += fmt::format("{}{}", text.empty() ? "" : "-", name_of(axis, kAxisAbbreviations));
  }
  return text;
}

std::span<const MemberKey<Plan>> plan_keys() {
  using K = KeysOf<Plan>;
  static constexpr std::array kKeys{
      K::count_or_auto<&Plan::tp, 1, kMaxDegree>("tp", "Tensor-parallel degree"),
      K::count_or_auto<&Plan::pp, 1, kMaxDegree>("pp", "Pipeline stages"),
      K::count_or_auto<&Plan::dp, 1, kMaxNpus>("dp",
                                               "Data-parallel degree; auto fills the cluster"),
      K::count_or_auto<&Plan::cp, 1, kMaxDegree>("cp", "Context-parallel degree"),
      K::count_or_auto<&Plan::ep, 1, kMaxDegree>("ep", "Expert-parallel degree, within a stage"),
      K::count_or_auto<&Plan::etp, 1, kMaxDegree>("etp", "Tensor-parallel degree of the experts"),
      K::count_or_auto<&Plan::vpp, 1, kMaxDegree>("vpp",
                                                  "Model chunks a stage; above 1 interleaves them"),
      K::count_or_auto<&Plan::global_batch, 1, kMaxBatch>("global_batch", "Sequences a step"),
      K::count_or_auto<&Plan::micro_batch, 1, 1U << 16U>("micro_batch", "Sequences a micro-batch"),
      K::count_or_auto<&Plan::seq_len, 1, kMaxSequence>("seq_len", "Tokens a sequence"),
      K::choice<&Plan::recompute, kRecomputations>(
          "recompute", "What the backward pass computes again: none, selective or full"),
      K::custom<&Plan::selective_parts, parse_layer_parts, print_layer_parts>(
          "selective_parts",
          "What is selected: any of attention+norms+activation+projections+feed_forward"),
      MemberKey<Plan>{
          "zero", "Shards nothing (0), optimiser state (1), gradients too (2), or all (3, fsdp)",
          set_zero_stage,
          [](const Plan& plan) {
            return std::string{plan.gives_zero() ? name_of(plan.zero, kZeroStages) : "auto"};
          }},
      K::choice<&Plan::precision, kPrecisions>("precision",
                                               "Of the layers' multiplies: bf16, fp16 or fp8"),
      K::choice<&Plan::gradient_precision, kGradientPrecisions>(
          "gradient_precision", "In which gradients are kept and reduced: fp32, bf16 or fp16"),
      K::flag<&Plan::fp8_parameters>(
          "fp8_parameters", "In fp8, the layers' weights are gathered and kept only in fp8"),
      K::choice<&Plan::pipeline_schedule, kPipelineSchedules>(
          "pipeline_schedule", "1f1b, gpipe, or interleaved: 1f1b with a vpp of 2 by default"),
      K::count_or_auto<&Plan::first_chunk_layers, 0, kMaxLayers, kNone>(
          "first_chunk_layers", "Layers in the pipeline's chunk that has the embedding"),
      K::count_or_auto<&Plan::last_chunk_layers, 0, kMaxLayers, kNone>(
          "last_chunk_layers", "Layers in the pipeline's chunk that has the loss"),
      K::choice<&Plan::layer_split, kLayerSplits>(
          "layer_split", "How layers that divide among the chunks are shared: time or even"),
      K::flag<&Plan::scatter_activations>(
          "scatter_activations",
          "Without sequence parallelism, a tensor rank sends only its share to the next stage"),
      K::flag<&Plan::sequence_parallel>("sequence_parallel",
                                        "Tensor parallelism also splits norms and residuals"),
      K::flag<&Plan::flash_attention>("flash_attention", "Attention never stores its scores"),
      K::choice<&Plan::context_exchange, kContextExchanges>(
          "context_exchange", "How context parallelism communicates: ring or all-to-all"),
      K::choice<&Plan::expert_dispatch, kExpertDispatches>(
          "expert_dispatch", "The copies of a token that are sent: per-expert or per-node"),
      K::number<&Plan::expert_imbalance, parse_share>(
          "expert_imbalance", "How far the busiest rank's experts are above the mean load"),
      MemberKey<Plan>{
          "order", "The order of the parallel axes over ranks, innermost first", set_axis_order,
          [](const Plan& plan) {
            return plan.gives_order() ? describe_order(plan.order) : std::string{"auto"};
          }},
      K::size<&Plan::bucket_size>(
          "bucket_size",
          "Layers are reduced and gathered together until their gradients fill this"),
      K::count<&Plan::prefetch, 0, kMaxLayers>("prefetch", "Buckets that ZeRO 3 gathers ahead"),
      K::flag<&Plan::overlap_gradients>("overlap_gradients",
                                        "Gradients are reduced during the backward pass"),
      K::flag<&Plan::overlap_parameters>("overlap_parameters",
                                         "Sharded weights are gathered during compute"),
      K::choice<&Plan::overlap_tensor, kTensorOverlaps>(
          "overlap_tensor", "Tensor-parallel traffic runs beside compute: true, false or backward"),
      K::flag<&Plan::overlap_experts>("overlap_experts",
                                      "The experts' all-to-alls run beside their multiplies"),
      K::flag<&Plan::overlap_pipeline>("overlap_pipeline", "A stage computes on while it sends"),
  };
  return kKeys;
}

}  // namespace astra
