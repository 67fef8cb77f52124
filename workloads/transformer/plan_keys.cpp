// The keys of a plan: how each is read and printed, and its help.

#include <algorithm>
#include <functional>
#include <numeric>
#include <vector>

#include <fmt/format.h>

#include "astra_core/io/file.hpp"
#include "astra_core/limits.hpp"
#include "workloads/pipeline/table_file.hpp"
#include "workloads/transformer/model.hpp"
#include "workloads/transformer/plan.hpp"

namespace astra::workloads {
namespace {

/// This limit keeps the product of all the degrees within 64 bits.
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
    {"alternate_multiplies", kAlternateGemms},
});

constexpr auto kOffloadNames = std::to_array<Named<Offloads>>({
    {"optimizer", kOffloadOptimizer},
    {"activations", kOffloadActivations},
    {"weights", kOffloadWeights},
    {"none", 0},
});

constexpr auto kFusedNames = std::to_array<Named<FusedKernels>>({
    {"all", kAllFused},
    {"norms", kFusedNorms},
    {"activation", kFusedActivation},
    {"rotary", kFusedRotary},
    {"loss", kFusedLoss},
    {"optimizer", kFusedOptimizer},
    {"none", 0},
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

/// The union of the sets of bits that a field names.
template <const auto& Table>
std::uint32_t parse_named_bits(const Field& field) {
  const std::vector<std::uint32_t> listed = parse_listed_choices(field, "+, ", Table);
  if (listed.empty()) {
    field.refuse("names nothing", fmt::format("write it like {}+{}", Table[1].name, Table[2].name));
  }
  return std::reduce(listed.begin(), listed.end(), 0U, std::bit_or{});
}

template <const auto& Table>
std::string print_named_bits(std::uint32_t bits) {
  std::string text;
  for (const auto& [name, named] : Table) {
    if (named == 0 || (bits & named) != named) continue;
    text += fmt::format("{}{}", text.empty() ? "" : "+", name);
    bits &= ~named;
  }
  return text.empty() ? "none" : text;
}

void set_pipeline_schedule(Plan& plan, const Field& field) {
  const bool open = same_name(field.text, "auto");
  const PipelineSchedule usual = PipelineSchedule::one_forward_one_backward;
  plan.pipeline_schedule = open ? usual : parse_choice(field, kPipelineSchedules);
  plan.default_schedule_given = !open && plan.pipeline_schedule == usual;
}

void read_schedule_file(Plan& plan, const Value& value, Reading& reading) {
  plan.schedule_file.clear();
  plan.schedule_table.reset();
  if (is_word(value, "none")) return;
  plan.schedule_file = codec::path.parse(value);
  reading.inputs.push_back(plan.schedule_file);
  plan.schedule_table = std::make_shared<const PipelineTable>(
      parse_pipeline_table(read_text(plan.schedule_file), plan.schedule_file));
  plan.pipeline_schedule = PipelineSchedule::table;
  if (plan.pp == 0) plan.pp = plan.schedule_table->layout.stages;
}

Value print_schedule_file(const Plan& plan) {
  const bool is_used = plan.pipeline_schedule == PipelineSchedule::table && plan.schedule_table;
  return is_used ? codec::path.print(plan.schedule_file) : scalar("none");
}

void set_offloads(Plan& plan, const Field& field) {
  const bool open = same_name(field.text, "auto");
  plan.offload = open ? 0 : parse_named_bits<kOffloadNames>(field);
  plan.default_offload_given = !open && plan.offload == 0;
}

void set_recompute_layers(Plan& plan, const Field& field) {
  const bool open = same_name(field.text, "auto");
  plan.recompute_layers = open ? 1 : parse_share(field);
  if (plan.recompute_layers > 1) field.refuse("is more than all layers", "write it like 50%");
  plan.default_recompute_layers_given = !open && plan.recompute_layers == 1;
}

/// "7, 14 x 8, 7" is 7 layers, then 14 chunks of 8, then 7.
std::vector<std::uint32_t> parse_chunk_layers(const Field& field) {
  std::vector<std::uint32_t> layers;
  if (same_name(field.text, "auto")) return layers;
  const auto number = [&](std::string_view text, std::int64_t least) {
    return static_cast<std::uint32_t>(
        parse_integer({text, field.name, field.where}, least, kMaxLayers));
  };
  for (std::size_t begin = 0; begin <= field.text.size();) {
    const std::size_t end = std::min(field.text.find_first_of(",+", begin), field.text.size());
    const std::string_view run = field.text.substr(begin, end - begin);
    const std::size_t times = run.find_first_of("xX*");
    const bool repeats = times != std::string_view::npos;
    layers.insert(layers.end(), repeats ? number(run.substr(0, times), 1) : 1,
                  number(repeats ? run.substr(times + 1) : run, 0));
    if (layers.size() > kMaxLayers) field.refuse("has too many chunks", "write it like 7,14x8,7");
    begin = end + 1;
  }
  return layers;
}

std::string print_chunk_layers(const std::vector<std::uint32_t>& layers) {
  return layers.empty() ? "auto" : fmt::format("{}", fmt::join(layers, ","));
}

}  // namespace

std::string describe_offloads(Offloads offloads) {
  return print_named_bits<kOffloadNames>(offloads);
}

std::string describe_order(const AxisOrder& order) {
  std::string text;
  for (const ParallelAxis axis : order) {
    text += fmt::format("{}{}", text.empty() ? "" : "-", name_of(axis, kAxisAbbreviations));
  }
  return text;
}

const Section<Plan>& plan_keys() {
  static const Section<Plan> keys{
      {{"tp", "Tensor-parallel degree"}, &Plan::tp, codec::kCountOrAuto<kMaxDegree>},
      {{"pp", "The number of pipeline stages"}, &Plan::pp, codec::kCountOrAuto<kMaxDegree>},
      {{"dp", "Data-parallel degree; auto fills the cluster"},
       &Plan::dp,
       codec::kCountOrAuto<kMaxNpus>},
      {{"cp", "Context-parallel degree"}, &Plan::cp, codec::kCountOrAuto<kMaxDegree>},
      {{"ep", "Expert-parallel degree, within a stage"},
       &Plan::ep,
       codec::kCountOrAuto<kMaxDegree>},
      {{"etp", "Tensor-parallel degree of the experts"},
       &Plan::etp,
       codec::kCountOrAuto<kMaxDegree>},
      {{"vpp", "Model chunks on each stage (virtual pipeline); more than 1 interleaves them"},
       &Plan::vpp,
       codec::kCountOrAuto<kMaxDegree>},
      {{"global_batch", "Sequences (not tokens) in a step, over all replicas"},
       &Plan::global_batch,
       codec::kCountOrAuto<kMaxBatch>},
      {{"micro_batch", "Sequences in a micro-batch"},
       &Plan::micro_batch,
       codec::kCountOrAuto<(1U << 16U)>},
      {{"seq_len", "Tokens in a sequence"}, &Plan::seq_len, codec::kCountOrAuto<kMaxSequence>},
      {{"recompute",
        "Activation recomputation (activation checkpointing): none, selective or full"},
       &Plan::recompute,
       codec::kChoice<kRecomputations>},
      {{"selective_parts",
        "What selective recomputation repeats: any of "
        "attention+norms+activation+projections+feed_forward+alternate_multiplies"},
       &Plan::selective_parts,
       codec::kText<parse_named_bits<kLayerParts>, print_named_bits<kLayerParts>>},
      {"recompute_layers", "The share of the layers that recompute their activations",
       set_recompute_layers,
       [](const Plan& plan) {
         return plan.gives_recompute_layers() ? fmt::format("{}", plan.recompute_layers)
                                              : std::string{"auto"};
       }},
      {{"fused",
        "Element-wise work in fused kernels: all, none, or any of "
        "norms+activation+rotary+loss+optimizer"},
       &Plan::fused,
       codec::kText<parse_named_bits<kFusedNames>, print_named_bits<kFusedNames>>},
      {{"lora_rank",
        "Trains LoRA adapters of this rank and freezes the rest; 0 trains all weights"},
       &Plan::lora_rank,
       codec::kCount<kMaxDegree, 0>},
      {"zero",
       "ZeRO stage: shards nothing (0), optimiser state (1), gradients too (2), or all (3, fsdp)",
       set_zero_stage,
       [](const Plan& plan) {
         return std::string{plan.gives_zero() ? name_of(plan.zero, kZeroStages) : "auto"};
       }},
      {{"shard_size", "Replicas that share one sharded copy (HSDP); auto is all of them"},
       &Plan::shard_size,
       codec::kCountOrAuto<kMaxNpus>},
      {{"keep_weights",
        "ZeRO 3 keeps gathered weights for a pass, until the backward pass, or for the step"},
       &Plan::keep_weights,
       codec::kChoice<kWeightKeepings>},
      {{"keep_gradients", "ZeRO 2 and 3 sum whole gradients, and reduce them once a step"},
       &Plan::keep_gradients,
       codec::boolean},
      {{"gradient_exchange",
        "How replicas sum gradients: reduce-scatter, or all-reduce of whole gradients in fp32"},
       &Plan::gradient_exchange,
       codec::kChoice<kGradientExchanges>},
      {"offload",
       "What is kept in the host's memory: none, or any of optimizer+activations+weights",
       set_offloads,
       [](const Plan& plan) {
         return plan.gives_offload() ? describe_offloads(plan.offload) : std::string{"auto"};
       }},
      {{"precision", "The precision of the layers' GEMMs: bf16, fp16 or fp8"},
       &Plan::precision,
       codec::kChoice<kPrecisions>},
      {{"gradient_precision",
        "The precision in which gradients are kept and reduced: fp32, bf16 or fp16"},
       &Plan::gradient_precision,
       codec::kChoice<kGradientPrecisions>},
      {{"optimizer_precision", "The precision of Adam's two moments: fp32 or bf16"},
       &Plan::optimizer_precision,
       codec::kChoice<kOptimizerPrecisions>},
      {{"fp8_parameters", "In fp8, the layers' weights are gathered and kept only in fp8"},
       &Plan::fp8_parameters,
       codec::boolean},
      {"pipeline_schedule",
       "The pipeline schedule: 1f1b, gpipe, interleaved (1f1b with a vpp of 2 by default), zb-1p, "
       "zb-2p, "
       "zb-v, dualpipe or dualpipe-v",
       set_pipeline_schedule,
       [](const Plan& plan) {
         return std::string{
             plan.gives_schedule() ? name_of(plan.pipeline_schedule, kPipelineSchedules) : "auto"};
       }},
      {{.name = "schedule_file",
        .help = "Your own pipeline schedule, in the CSV form of PyTorch's pipelining",
        .type = ValueType::path},
       read_schedule_file,
       print_schedule_file},
      {{"chunk_layers", "Layers in each chunk of the pipeline, such as 7,14x8,7"},
       &Plan::chunk_layers,
       codec::kText<parse_chunk_layers, print_chunk_layers>},
      {{"first_chunk_layers", "Layers in the pipeline's chunk that has the embedding"},
       &Plan::first_chunk_layers,
       codec::kCountOrAuto<kMaxLayers, 0, kNone>},
      {{"last_chunk_layers", "Layers in the pipeline's chunk that has the loss"},
       &Plan::last_chunk_layers,
       codec::kCountOrAuto<kMaxLayers, 0, kNone>},
      {{"layer_split", "How layers that divide among the chunks are shared: time or even"},
       &Plan::layer_split,
       codec::kChoice<kLayerSplits>},
      {{"scatter_activations",
        "Without sequence parallelism, a tensor rank sends only its share to the next stage"},
       &Plan::scatter_activations,
       codec::boolean},
      {{"sequence_parallel", "Tensor parallelism also splits norms and residuals"},
       &Plan::sequence_parallel,
       codec::boolean},
      {{"flash_attention", "Attention is fused, as in FlashAttention, and never stores its scores"},
       &Plan::flash_attention,
       codec::boolean},
      {{"context_exchange", "How context parallelism communicates: ring or all-to-all"},
       &Plan::context_exchange,
       codec::kChoice<kContextExchanges>},
      {{"expert_dispatch", "The copies of a token that are sent: per-expert or per-node"},
       &Plan::expert_dispatch,
       codec::kChoice<kExpertDispatches>},
      {{"dispatch_precision", "The precision of tokens on their way to experts: bf16 or fp8"},
       &Plan::dispatch_precision,
       codec::kChoice<kDispatchPrecisions>},
      {{"expert_imbalance", "How far the busiest rank's experts are above the mean load"},
       &Plan::expert_imbalance,
       codec::kNumber<parse_share>},
      {{"expert_skew", "The spread of the experts' loads, which are drawn for each layer"},
       &Plan::expert_skew,
       codec::kNumber<parse_number>},
      {{"expert_seed", "The seed from which expert_skew draws the experts' loads"},
       &Plan::expert_seed,
       codec::kCount<kNone - 1, 0>},
      {{"expert_capacity", "The most tokens that an expert takes, over the mean; 0 drops none"},
       &Plan::expert_capacity,
       codec::kNumber<parse_number>},
      {{"pad_to_capacity", "Every expert's tokens are padded to its capacity"},
       &Plan::pad_to_capacity,
       codec::boolean},
      {"order", "The order of the parallel axes over ranks, innermost first", set_axis_order,
       [](const Plan& plan) {
         return plan.gives_order() ? describe_order(plan.order) : std::string{"auto"};
       }},
      {{"local_steps", "Steps between two exchanges over the outermost dimension (DiLoCo)"},
       &Plan::local_steps,
       codec::kCount<(1U << 20U)>},
      {{"outer_fragments", "Parts of the model that the sites exchange in turn (Streaming DiLoCo)"},
       &Plan::outer_fragments,
       codec::kCount<kMaxLayers>},
      {{"outer_overlap", "Local steps that run on while the sites exchange a part"},
       &Plan::outer_overlap,
       codec::kCount<(1U << 20U), 0>},
      {{"outer_precision",
        "The precision of what the sites exchange: fp32, bf16, fp16, fp8 or fp4"},
       &Plan::outer_precision,
       codec::kChoice<kOuterPrecisions>},
      {{"bucket_size", "Layers are reduced and gathered together until their gradients fill this"},
       &Plan::bucket_size,
       codec::size},
      {{"prefetch", "Buckets that ZeRO 3 gathers ahead"},
       &Plan::prefetch,
       codec::kCount<kMaxLayers, 0>},
      {{"overlap_gradients", "Gradients are reduced during the backward pass"},
       &Plan::overlap_gradients,
       codec::boolean},
      {{"overlap_parameters", "Sharded weights are gathered during compute"},
       &Plan::overlap_parameters,
       codec::boolean},
      {{"overlap_tensor", "Tensor-parallel traffic runs beside compute: true, false or backward"},
       &Plan::overlap_tensor,
       codec::kChoice<kTensorOverlaps>},
      {{"overlap_experts", "The experts' all-to-alls run beside their GEMMs"},
       &Plan::overlap_experts,
       codec::boolean},
      {{"overlap_pipeline", "A pipeline stage goes on computing while it sends"},
       &Plan::overlap_pipeline,
       codec::boolean},
      {{"overlap_micro_batches",
        "In 1F1B, a forward and a backward pass hide each other's all-to-alls, as in DualPipe"},
       &Plan::overlap_micro_batches,
       codec::boolean},
  };
  return keys;
}

}  // namespace astra::workloads
