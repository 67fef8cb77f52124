// A plan as Megatron's arguments.

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>

#include "astra_core/shell.hpp"
#include "workloads/launch/command_line.hpp"
#include "workloads/launch/megatron.hpp"
#include "workloads/launch/writers.hpp"
#include "workloads/pipeline/schedules.hpp"

namespace astra::workloads {
namespace {

struct ArgumentLines {
  std::vector<std::string> lines;

  void add(std::string_view name, const auto& value) {
    lines.push_back(fmt::format("--{} {}", name, value));
  }
  void add_if(bool is_on, std::string_view name) {
    if (is_on) lines.push_back(fmt::format("--{}", name));
  }
};

/// The pipeline's layout in Megatron's notation, such as "Et*7|(t*8|)*14t*7L".
std::string megatron_layout(const LaunchToWrite& job) {
  const auto layers = [](std::uint32_t count) {
    return count > 2 ? fmt::format("t*{}", count) : std::string(count, 't');
  };
  std::string text = 'E' + layers(job.layers.front()) + '|';
  const std::span<const std::uint32_t> middle = job.layers.subspan(1, job.layers.size() - 2);
  for (std::size_t first = 0, end = 0; first < middle.size(); first = end) {
    while (end < middle.size() && middle[end] == middle[first]) ++end;
    const std::string chunk = layers(middle[first]) + '|';
    text += end - first > 1 ? fmt::format("({})*{}", chunk, end - first) : chunk;
  }
  return shell_word(text + layers(job.layers.back()) +
                    std::string(job.model.prediction_layers, 'm') + 'L');
}

/// A letter for each layer, and a bar between two chunks.
std::string hybrid_pattern(const LaunchToWrite& job) {
  const auto letter = [&](std::uint32_t layer) {
    const LayerKind kind = job.model.layer_kind(layer);
    if (kind.has_state()) return kind.mixer == Mixer::linear ? 'G' : 'M';
    if (kind.attends()) return kind.mixer == Mixer::sparse ? 'D' : job.model.latent() ? '+' : '*';
    return kind.feed_forward == FeedForward::dense ? '-' : 'E';
  };
  std::string pattern;
  std::uint32_t layer = 0;
  for (const std::uint32_t count : job.layers) {
    for (const std::uint32_t end = layer + count; layer < end; ++layer) pattern += letter(layer);
    pattern += '|';
  }
  pattern.pop_back();
  for (std::uint32_t extra = 0; extra < job.model.prediction_layers; ++extra) {
    pattern += {'/', letter(layer)};
  }
  return shell_word(pattern);
}

void write_megatron_degrees(const LaunchToWrite& job, ArgumentLines& out) {
  const Plan& plan = job.plan;
  out.add("tensor-model-parallel-size", plan.tp);
  out.add_if(plan.sequence_parallel && plan.tp > 1, "sequence-parallel");
  out.add_if(plan.overlap_tensor == TensorOverlap::full && plan.sequence_parallel && plan.tp > 1,
             "tp-comm-overlap");
  if (plan.cp > 1) out.add("context-parallel-size", plan.cp);
  if (job.model.expert_layers() > 0) {
    out.add("expert-model-parallel-size", plan.ep);
    out.add("expert-tensor-parallel-size", plan.etp);
  }
  out.add("pipeline-model-parallel-size", plan.pp);
  out.add_if(plan.order == kDataOutermost && plan.pp > 1, "use-tp-pp-dp-mapping");
  if (needs_hybrid_pattern(job.model)) {
    out.add("hybrid-layer-pattern", hybrid_pattern(job));
  } else if (plan.pp > 1) {
    if (std::ranges::min(job.layers) != std::ranges::max(job.layers)) {
      out.add("pipeline-model-parallel-layout", megatron_layout(job));
    } else if (plan.vpp > 1) {
      out.add("num-layers-per-virtual-pipeline-stage", job.layers.front());
    }
  }
  if (const auto round = interleaving_round(plan.pp, plan.micro_batches());
      plan.vpp > 1 && round != plan.pp) {
    out.add("microbatch-group-size-per-virtual-pipeline-stage", round);
  }
  out.add_if(plan.vpp > 1 && !plan.overlap_pipeline, "no-overlap-p2p-communication");
  out.add_if(plan.overlap_micro_batches, "overlap-moe-expert-parallel-comm");
  out.add("micro-batch-size", plan.micro_batch);
  out.add("global-batch-size", plan.global_batch);
  out.add("seq-length", plan.seq_len);
}

void write_megatron_recomputation(const LaunchToWrite& job, ArgumentLines& out) {
  const Plan& plan = job.plan;
  if (plan.recompute == Recompute::none || plan.recompute_layers == 0) return;
  out.add("recompute-granularity", name_of(plan.recompute, kRecomputations));
  if (plan.recompute == Recompute::full) {
    const bool is_all = plan.recompute_layers == 1;
    const double each =
        plan.recompute_layers * job.model.layers / static_cast<double>(job.layers.size());
    out.add("recompute-method", is_all ? "uniform" : "block");
    out.add("recompute-num-layers", is_all ? 1 : std::max(std::lround(each), 1L));
    return;
  }
  const bool has_experts = job.model.expert_layers() > 0;
  std::vector<std::string_view> modules;
  const auto add = [&](LayerParts part, bool applies, std::string_view module) {
    if (applies && (plan.selective_parts & part) != 0) modules.push_back(module);
  };
  add(kAttentionCore, true, "core_attn");
  add(kNorms, true, "layernorm");
  add(kActivation, has_experts, "moe_act");
  add(kProjections, job.model.latent(), "mla_up_proj");
  add(kFeedForward, job.model.expert_layers() < job.model.layers, "mlp");
  add(kFeedForward, has_experts, "moe");
  if (!modules.empty()) out.add("recompute-modules", fmt::to_string(fmt::join(modules, " ")));
}

void write_megatron_sharding(const LaunchToWrite& job, ArgumentLines& out) {
  const Plan& plan = job.plan;
  const bool is_sharded = plan.zero != Zero::none;
  out.add_if(is_sharded, "use-distributed-optimizer");
  if (plan.zero >= Zero::gradients) {
    out.add_if(true, "use-megatron-fsdp");
    out.add("data-parallel-sharding-strategy",
            plan.zero == Zero::weights ? "optim_grads_params" : "optim_grads");
    out.add("ckpt-format", "fsdp_dtensor");
  }
  if (is_sharded && plan.shards() < plan.replicas()) {
    out.add("num-distributed-optimizer-instances", plan.replicas() / plan.shards());
  }
  out.add_if(plan.overlap_gradients, "overlap-grad-reduce");
  out.add_if(plan.overlap_parameters && plan.overlap_gradients && is_sharded,
             "overlap-param-gather");
  out.add_if(plan.precision == Precision::fp8 && plan.fp8_parameters && is_sharded,
             "fp8-param-gather");
}

void write_megatron_bucket(const LaunchToWrite& job, ArgumentLines& out) {
  const auto weights =
      std::llround(static_cast<double>(job.plan.bucket_size.count) / job.plan.gradient_bytes());
  if (weights != megatron_bucket_weights(job.plan.replicas())) {
    out.add("ddp-bucket-size", std::clamp<std::int64_t>(weights, 1, kMaxBatch));
  }
}

void write_megatron_offload(const LaunchToWrite& job, ArgumentLines& out) {
  if (job.plan.offloads(kOffloadOptimizer)) {
    out.add_if(true, "optimizer-cpu-offload");
    out.add_if(true, "use-precision-aware-optimizer");  // Megatron needs it for that.
  }
  if (job.plan.offloads(kOffloadActivations))
    out.add("cpu-offloading-num-layers", job.model.layers - 1);
}

void write_megatron_precision(const LaunchToWrite& job, ArgumentLines& out) {
  const Plan& plan = job.plan;
  const bool is_fp16 = plan.precision == Precision::fp16;
  const bool is_wide = plan.gradient_precision == Precision::fp32;
  out.add_if(true, is_fp16 ? "fp16" : "bf16");
  if (plan.precision == Precision::fp8) out.add("fp8-format", "hybrid");
  out.add_if(is_fp16 && is_wide, "accumulate-allreduce-grads-in-fp32");
  out.add_if(!is_fp16 && !is_wide, "grad-reduce-in-bf16");
}

void write_megatron_moments(const LaunchToWrite& job, ArgumentLines& out) {
  if (job.plan.optimizer_precision == Precision::fp32) return;
  // Megatron needs this for narrow moments. An offloaded optimiser has it already.
  out.add_if(!job.plan.offloads(kOffloadOptimizer), "use-precision-aware-optimizer");
  out.add("exp-avg-dtype", "bf16");
  out.add("exp-avg-sq-dtype", "bf16");
}

void write_megatron_kernels(const LaunchToWrite& job, ArgumentLines& out) {
  if (!job.plan.flash_attention) out.add("attention-backend", "unfused");
  out.add_if(!job.plan.fuses(kFusedActivation), "no-bias-swiglu-fusion");
  out.add_if(!job.plan.fuses(kFusedRotary), "no-rope-fusion");
}

void write_megatron_context(const LaunchToWrite& job, ArgumentLines& out) {
  if (job.plan.context_exchange == ContextExchange::all_to_all) out.add("cp-comm-type", "a2a");
}

void write_megatron_dispatch(const LaunchToWrite& job, ArgumentLines& out) {
  const Plan& plan = job.plan;
  if (job.model.expert_layers() == 0) return;
  // DeepEP needs ranks to send to.
  const bool merges = plan.expert_dispatch == ExpertDispatch::per_node && plan.ep * plan.etp > 1;
  out.add("moe-token-dispatcher-type", merges ? "flex" : "alltoall");
  out.add_if(true, "moe-grouped-gemm");
  if (plan.expert_capacity == 0) return;
  out.add("moe-expert-capacity-factor", plan.expert_capacity);
  out.add_if(plan.pad_to_capacity, "moe-pad-expert-input-to-capacity");
}

/// Arguments that are written together, and replace all those of a launch that have these names.
struct ArgumentTopic {
  void (*write)(const LaunchToWrite&, ArgumentLines&);
  std::string_view names;  ///< The names, each between spaces.
  /// Whether a launch keeps its own arguments where the plan has not changed, since they may say
  /// more than ours.
  bool may_stay = true;
};

constexpr auto kMegatronTopics = std::to_array<ArgumentTopic>({
    {write_megatron_degrees,
     " tensor_model_parallel_size sequence_parallel tp_comm_overlap context_parallel_size"
     " expert_model_parallel_size expert_tensor_parallel_size pipeline_model_parallel_size"
     " use_tp_pp_dp_mapping pipeline_model_parallel_layout num_layers_per_virtual_pipeline_stage"
     " num_virtual_stages_per_pipeline_rank virtual_pipeline_model_parallel_size"
     " decoder_first_pipeline_num_layers decoder_last_pipeline_num_layers overlap_p2p_comm"
     " account_for_embedding_in_pipeline_split account_for_loss_in_pipeline_split world_size"
     " microbatch_group_size_per_vp_stage overlap_moe_expert_parallel_comm micro_batch_size"
     " global_batch_size seq_length encoder_seq_length hybrid_layer_pattern ",
     false},
    {write_megatron_recomputation,
     " recompute_activations checkpoint_activations recompute_granularity recompute_method"
     " recompute_num_layers recompute_modules moe_layer_recompute ",
     false},
    {write_megatron_sharding,
     " use_distributed_optimizer use_megatron_fsdp data_parallel_sharding_strategy use_torch_fsdp2"
     " torch_fsdp2_reshard_after_forward num_distributed_optimizer_instances overlap_grad_reduce"
     " overlap_param_gather fp8_param_gather deepspeed zero_stage "},
    {write_megatron_bucket, " ddp_bucket_size ", false},
    {write_megatron_offload, " optimizer_cpu_offload cpu_offloading_num_layers "},
    {write_megatron_precision,
     " bf16 fp16 fp8 accumulate_allreduce_grads_in_fp32 grad_reduce_in_bf16 main_grads_dtype "},
    {write_megatron_moments, " exp_avg_dtype exp_avg_sq_dtype "},
    {write_megatron_kernels,
     " attention_backend transformer_impl use_flash_attn bias_swiglu_fusion apply_rope_fusion "},
    {write_megatron_context, " cp_comm_type "},
    {write_megatron_dispatch,
     " moe_token_dispatcher_type moe_enable_deepep moe_grouped_gemm moe_expert_capacity_factor"
     " moe_pad_expert_input_to_capacity "},
});

/// Arguments that are read, and describe neither the model's shape nor the plan.
constexpr std::string_view kMegatronRunNames =
    " train_iters train_samples tokenizer_type tokenizer_model vocab_file moe_dispatch_fwd_dtype"
    " use_precision_aware_optimizer save save_interval async_save non_persistent_save_interval"
    " non_persistent_ckpt_type ";

bool is_among_names(std::string_view names, std::string_view name) {
  return names.find(fmt::format(" {} ", name)) != std::string_view::npos;
}

std::vector<std::string> lines_of_topic(const ArgumentTopic& topic, const LaunchToWrite& job) {
  ArgumentLines out;
  topic.write(job, out);
  return std::move(out.lines);
}

std::string line_of_option(const Value& option) {
  std::string line = shell_word(option.key);
  for (const Value* value : option.items()) line += ' ' + shell_word(value->text);
  return line;
}

/// Returns the launch's own arguments that the plan leaves alone, with new ones for the model if
/// that has changed. The arguments that take the place of the rest are added to `changed`.
std::vector<std::string> revise_megatron(const LaunchToWrite& job,
                                         std::vector<std::string>& changed) {
  Warnings ignored;
  const Value& table = framework_table("megatron");
  const Value options = parse_command_line(job.origin->text, job.origin->source);
  const Launch before = read_megatron(options, false, job.plan.ranks(), ignored);
  const Plan plan_before = plan_of_launch(before, {.dp = job.plan.dp, .stack = job.plan.stack});
  Plan alike = plan_before;  // Degrees alone change no argument of a topic that may stay.
  alike.cp = job.plan.cp;
  alike.dp = job.plan.dp;
  std::string replaced;
  std::string of_plan{kMegatronRunNames};
  for (const ArgumentTopic& topic : kMegatronTopics) {
    of_plan += topic.names;
    const std::vector<std::string> lines = lines_of_topic(topic, job);
    if (topic.may_stay && plan_before.shard_size == 0 &&
        lines == lines_of_topic(topic, {before.model, alike, job.layers})) {
      continue;
    }
    replaced += topic.names;
    changed.insert(changed.end(), lines.begin(), lines.end());
  }

  Model padded_alike = before.model;
  padded_alike.vocabulary = job.model.vocabulary;
  const bool keeps_model =
      has_same_shape(padded_alike, job.model) && job.plan.seq_len <= plan_before.seq_len;
  std::vector<std::string> kept;
  if (!keeps_model) kept = megatron_model_arguments(job);
  // Megatron pads the vocabulary by the tensor degree, so another degree could change the model.
  if (keeps_model &&
      (job.plan.tp != plan_before.tp || before.model.vocabulary != job.model.vocabulary)) {
    replaced += " padded_vocab_size ";
    changed.push_back(
        fmt::format("--padded-vocab-size {}",
                    (job.model.vocabulary + job.plan.tp - 1) / job.plan.tp * job.plan.tp));
  }
  for (const Value& option : options.children) {
    const std::string name = LaunchArguments::proper_name(table, option.key);
    const bool is_of_model =
        table.find("read")->find(name) != nullptr && !is_among_names(of_plan, name);
    const auto sets_it = [&](const std::string& line) {
      return line.substr(0, line.find(' ')) == option.key;
    };
    if (is_among_names(replaced, name) || (is_of_model && !keeps_model) ||
        std::ranges::any_of(changed, sets_it) || std::ranges::any_of(kept, sets_it)) {
      continue;
    }
    kept.push_back(line_of_option(option));
  }
  return kept;
}

}  // namespace

WrittenLaunch write_megatron(const LaunchToWrite& job) {
  WrittenLaunch written{.framework = "megatron"};
  std::vector<std::string>& arguments = written.plan_arguments;
  std::vector<std::string> lines;
  if (job.origin != nullptr) {
    lines = revise_megatron(job, arguments);
  } else {
    lines = megatron_model_arguments(job);
    for (const ArgumentTopic& topic : kMegatronTopics) {
      const std::vector<std::string> more = lines_of_topic(topic, job);
      arguments.insert(arguments.end(), more.begin(), more.end());
    }
  }
  lines.insert(lines.end(), arguments.begin(), arguments.end());
  written.text = fmt::format("{}\n", fmt::join(lines, "\n"));
  return written;
}

}  // namespace astra::workloads
