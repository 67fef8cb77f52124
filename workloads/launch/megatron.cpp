// The plan that Megatron's arguments describe.

#include "workloads/launch/megatron.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <set>

#include <fmt/format.h>

#include "astra_core/limits.hpp"
#include "astra_core/names.hpp"
#include "workloads/pipeline/schedules.hpp"
#include "workloads/transformer/plan.hpp"

namespace astra::workloads {
namespace {

constexpr auto kShardingStrategies = std::to_array<Named<int>>(
    {{"no_shard", 0}, {"optim", 1}, {"optim_grads", 2}, {"optim_grads_params", 3}});

constexpr auto kRecomputedModules = std::to_array<Named<std::string_view>>({
    {"core_attn", "attention"},
    {"layernorm", "norms"},
    {"moe_act", "activation"},
    {"mla_up_proj", "projections"},
    {"mlp", "feed_forward"},
    {"moe", "feed_forward"},
});

constexpr auto kMegatronDispatchers = std::to_array<Named<std::string_view>>({
    {"allgather", "per-expert"},
    {"alltoall", "per-expert"},
    {"alltoall_seq", "per-expert"},
    {"flex", "per-node"},
});

class MegatronReader {
 public:
  MegatronReader(const Value& given, bool is_log, std::uint32_t npus, Warnings& warnings)
      : arguments_{framework_table("megatron"), given}, is_log_{is_log}, warnings_{warnings} {
    arguments_.name_the_rest(is_log, warnings);
    launch_.stack = arguments_.table().find("stack")->text;
    launch_.model = read_megatron_model(arguments_, warnings);
    if (const Value* world = arguments_.find("world_size")) {
      launch_.npus = static_cast<std::uint32_t>(parse_integer(world->field(), 1, kMaxNpus));
    }
    tp_ = *arguments_.count("tensor_model_parallel_size");
    cp_ = *arguments_.count("context_parallel_size");
    chunks_ = read_megatron_chunks(arguments_, launch_.model.layers);
    pp_ = *arguments_.count("pipeline_model_parallel_size");
    has_npus_ = npus > 0 || launch_.npus > 0;
    dp_ = std::max((npus > 0 ? npus : launch_.npus) / tp_ / cp_ / pp_, 1U);
  }

  Launch read() && {
    read_degrees();
    read_batch();
    read_recomputation();
    read_precision();
    read_moments();
    read_sharding();
    read_kernels();
    if (launch_.model.experts > 0) read_experts();
    if (arguments_.gives("save")) read_checkpoints();
    return std::move(launch_);
  }

 private:
  void set(Value& map, std::string_view key, const auto& value) const {
    add_launch_setting(map, fmt::format("plan.{}", key), fmt::format("{}", value),
                       arguments_.where());
  }
  void choose(std::string_view key, const auto& value) { set(launch_.choices, key, value); }
  void fix(std::string_view key, const auto& value) { set(launch_.job, key, value); }
  void copy(Value& map, std::string_view key, std::string_view name) const {
    const Value& value = arguments_.required(name);
    add_launch_setting(map, fmt::format("plan.{}", key), std::string{value.field().text},
                       value.where());
  }
  [[nodiscard]] bool flag(std::string_view name) const { return arguments_.flag(name); }

  void read_degrees() {
    copy(launch_.choices, "tp", "tensor_model_parallel_size");
    copy(launch_.choices, "cp", "context_parallel_size");
    copy(launch_.choices, "pp", "pipeline_model_parallel_size");
    choose("vpp", chunks_.size() / pp_);
    choose("pipeline_schedule", "1f1b");
    choose("order", flag("use_tp_pp_dp_mapping") ? "tp-cp-ep-pp-dp" : "tp-cp-ep-dp-pp");
    choose("layer_split", "even");
    if (std::ranges::min(chunks_) != std::ranges::max(chunks_)) {
      choose("chunk_layers", fmt::to_string(fmt::join(chunks_, ",")));
    }
    // Megatron turns these off where they have nothing to do, so that says nothing of other plans.
    fix("sequence_parallel", flag("sequence_parallel") || tp_ == 1);
    fix("overlap_pipeline", flag("overlap_p2p_comm") || (is_log_ && chunks_.size() == pp_));
    fix("overlap_tensor", flag("tp_comm_overlap"));
    const std::vector<std::string> kinds = arguments_.words("cp_comm_type");
    const auto all_are = [&](std::string_view kind) {
      return std::ranges::count(kinds, kind) == std::ssize(kinds);
    };
    fix("context_exchange", all_are("a2a") ? "all-to-all" : "ring");
    if (cp_ > 1 && !all_are("a2a") && !all_are("p2p")) {
      arguments_.leave_out("cp_comm_type", "keys and values go round a ring", warnings_);
    }
  }

  void read_batch() {
    const char* length = arguments_.gives("encoder_seq_length") && !arguments_.gives("seq_length")
                             ? "encoder_seq_length"
                             : "seq_length";
    copy(launch_.job, "seq_len", length);
    copy(launch_.choices, "micro_batch", "micro_batch_size");
    const std::uint32_t micro_batch = *arguments_.count("micro_batch_size");
    const std::int64_t batch = arguments_.gives("global_batch_size")
                                   ? *arguments_.count("global_batch_size")
                                   : std::int64_t{micro_batch} * dp_;
    fix("global_batch", batch);
    const Value* samples = arguments_.find("train_samples");
    const Value* steps = samples != nullptr ? samples : arguments_.find("train_iters");
    if (steps != nullptr && parse_number(steps->field()) > 0) {
      const double sequences =
          parse_number(steps->field()) * static_cast<double>(samples != nullptr ? 1 : batch);
      add_launch_setting(launch_.job, "run.tokens",
                         fmt::format("{}", sequences * *arguments_.count(length)), steps->where());
    }
    const auto group = arguments_.count("microbatch_group_size_per_vp_stage");
    const std::int64_t micro_batches = batch / dp_ / micro_batch;
    if (!group || chunks_.size() == pp_ || micro_batches == 0 || !has_npus_) return;
    const std::uint32_t round = interleaving_round(pp_, static_cast<std::uint32_t>(micro_batches));
    if (*group != round) {
      arguments_.leave_out("microbatch_group_size_per_vp_stage", fmt::format("{} is taken", round),
                           warnings_);
    }
  }

  void read_recomputation() {
    constexpr auto kGranularities = std::to_array<Named<Recompute>>(
        {{"selective", Recompute::selective}, {"full", Recompute::full}});
    Recompute kind = Recompute::none;
    if (const Value* given = arguments_.find("recompute_granularity")) {
      kind = parse_choice(given->field(), kGranularities);
    }
    if (flag("checkpoint_activations")) kind = Recompute::full;
    if (flag("recompute_activations")) kind = Recompute::selective;
    std::vector<std::string> modules = arguments_.words("recompute_modules");
    if (flag("moe_layer_recompute") && kind != Recompute::full) {
      if (modules.empty() && kind == Recompute::selective) modules.emplace_back("core_attn");
      modules.emplace_back("moe");
      kind = Recompute::selective;
    }
    std::set<std::string_view> parts;
    for (const std::string& module : modules) {
      const auto known =
          std::ranges::find(kRecomputedModules, module, &Named<std::string_view>::name);
      if (known != kRecomputedModules.end()) {
        parts.insert(known->value);
      } else if (kind == Recompute::selective) {
        arguments_.leave_out("recompute_modules", fmt::format("{} is not recomputed", module),
                             warnings_);
      }
    }
    if (parts.empty() && !modules.empty() && kind == Recompute::selective) kind = Recompute::none;
    if (parts.empty()) parts.insert("attention");
    fix("selective_parts", fmt::to_string(fmt::join(parts, "+")));
    choose("recompute", name_of(kind, kRecomputations));

    const std::uint32_t count = arguments_.count("recompute_num_layers", 0).value_or(1);
    double share = 1;
    if (kind == Recompute::full && arguments_.text("recompute_method") == "block") {
      double recomputed = 0;
      for (const std::uint32_t layers : chunks_) recomputed += std::min(count, layers);
      share = recomputed / launch_.model.layers;
    } else if (kind == Recompute::full && count > 1) {
      arguments_.leave_out("recompute_num_layers", "every layer's input is kept", warnings_);
    }
    choose("recompute_layers", share);
  }

  void read_precision() {
    const bool is_fp16 = flag("fp16");
    if (!is_fp16 && !flag("bf16")) {
      warnings_.add(
          WarningCode::simplified,
          fmt::format("{}: without --bf16 or --fp16 Megatron trains in fp32, which is not "
                      "modelled and is several times slower; bf16 is taken",
                      arguments_.where().file));
    }
    const std::string_view plain = is_fp16 ? "fp16" : "bf16";
    fix("precision", arguments_.gives("fp8") && arguments_.text("fp8") != "False" ? "fp8" : plain);
    fix("fp8_parameters", flag("fp8_param_gather") && !flag("use_torch_fsdp2"));
    const bool is_narrow = is_fp16 ? !flag("accumulate_allreduce_grads_in_fp32")
                                   : flag("grad_reduce_in_bf16") ||
                                         arguments_.text("main_grads_dtype").starts_with("bf");
    fix("gradient_precision", is_narrow ? plain : "fp32");
    const auto weights = arguments_.count("ddp_bucket_size");
    fix("bucket_size",
        (is_narrow ? 2 : 4) *
            (weights ? std::int64_t{*weights} : megatron_bucket_weights(std::int64_t{dp_} * cp_)));
  }

  /// Megatron gives each of Adam's moments a type of its own, where a plan has one for both.
  void read_moments() {
    constexpr std::array kMoments{"exp_avg_dtype", "exp_avg_sq_dtype"};
    const bool are_narrow = std::ranges::none_of(
        kMoments, [&](const char* name) { return arguments_.text(name).ends_with("32"); });
    const std::string_view taken = are_narrow ? "bf16" : "fp32";
    fix("optimizer_precision", taken);
    for (const char* name : kMoments) {
      if (arguments_.text(name).ends_with(taken.substr(2))) continue;
      arguments_.leave_out(name, fmt::format("both moments are kept in {}", taken), warnings_);
    }
    // Narrow moments and an offloaded optimiser need this switch. Alone, it only packs the weights.
    if (flag("use_precision_aware_optimizer") && !are_narrow && !flag("optimizer_cpu_offload")) {
      arguments_.leave_out("use_precision_aware_optimizer",
                           "the optimiser keeps a whole fp32 copy of each weight", warnings_);
    }
  }

  void read_sharding() {
    std::int64_t zero = flag("use_distributed_optimizer") ? 1 : 0;
    if (flag("use_megatron_fsdp")) {
      zero = parse_choice(arguments_.required("data_parallel_sharding_strategy").field(),
                          kShardingStrategies);
    }
    if (flag("use_torch_fsdp2")) zero = 3;
    if (flag("deepspeed")) zero = *arguments_.count("zero_stage", 0);
    choose("zero", zero);
    choose("keep_weights", flag("torch_fsdp2_reshard_after_forward") ? "pass" : "backward");
    // Either FSDP overlaps the traffic of what it shards, whatever the arguments say.
    const bool is_fsdp = !flag("deepspeed");
    fix("overlap_gradients", flag("overlap_grad_reduce") || (is_fsdp && zero >= 2));
    fix("overlap_parameters", flag("overlap_param_gather") || (is_fsdp && zero == 3));
    const std::uint32_t copies = *arguments_.count("num_distributed_optimizer_instances");
    if (copies > 1 && zero > 0 && has_npus_) {
      const std::int64_t replicas = std::int64_t{dp_} * cp_;
      require_division(replicas, "replicas", copies,
                       arguments_.required("num_distributed_optimizer_instances"));
      choose("shard_size", replicas / copies);
    }
    const std::uint32_t offloaded = *arguments_.count("cpu_offloading_num_layers", 0);
    // The last layer's activations are needed at once, and are never offloaded.
    if (offloaded > 0 && offloaded + 1 < launch_.model.layers) {
      arguments_.leave_out("cpu_offloading_num_layers", "all layers' activations are offloaded",
                           warnings_);
    }
    choose("offload", describe_offloads((flag("optimizer_cpu_offload") ? kOffloadOptimizer : 0) |
                                        (offloaded > 0 ? kOffloadActivations : 0)));
  }

  void read_kernels() {
    // Logs from before Transformer Engine name no implementation.
    const bool is_local = arguments_.text("transformer_impl") == "local" ||
                          (is_log_ && !arguments_.gives("transformer_impl"));
    const std::string_view backend = arguments_.text("attention_backend");
    fix("flash_attention",
        is_local ? flag("use_flash_attn") : backend != "unfused" && backend != "local");
    // Megatron's loss is split over the tensor group and works in place, fused further or not.
    std::string fused = "norms+loss+optimizer";
    if (flag("bias_swiglu_fusion")) fused += "+activation";
    if (flag("apply_rope_fusion") || !launch_.model.rotary) fused += "+rotary";
    fix("fused", fused);
  }

  void read_experts() {
    copy(launch_.choices, "ep", "expert_model_parallel_size");
    choose("etp", arguments_.count("expert_tensor_parallel_size").value_or(tp_));
    launch_.etp_follows_tp = !arguments_.gives("expert_tensor_parallel_size");
    const Value& dispatcher = arguments_.required("moe_token_dispatcher_type");
    const std::string_view copies = parse_choice(dispatcher.field(), kMegatronDispatchers);
    fix("expert_dispatch", flag("moe_enable_deepep") ? "per-node" : copies);
    if (dispatcher.text == "allgather" && *arguments_.count("expert_model_parallel_size") > 1) {
      arguments_.leave_out("moe_token_dispatcher_type", "tokens go by all-to-all", warnings_);
    }
    if (!flag("moe_grouped_gemm")) {
      arguments_.leave_out("moe_grouped_gemm", "a rank's experts run side by side", warnings_);
    }
    fix("dispatch_precision", arguments_.text("moe_dispatch_fwd_dtype") == "bf16" ? "bf16" : "fp8");
    fix("overlap_micro_batches", flag("overlap_moe_expert_parallel_comm"));
    const Value* capacity = arguments_.find("moe_expert_capacity_factor");
    if (capacity != nullptr && !capacity->text.starts_with('-')) {
      copy(launch_.job, "expert_capacity", "moe_expert_capacity_factor");
      fix("pad_to_capacity", flag("moe_pad_expert_input_to_capacity"));
    }
  }

  /// The steps between two saves; 0 for none.
  [[nodiscard]] std::int64_t save_interval(std::string_view name) const {
    const Value* steps = arguments_.find(name);
    if (steps == nullptr || steps->text.starts_with('-')) return 0;
    return parse_integer(steps->field(), 0, std::numeric_limits<std::int64_t>::max());
  }

  /// Between its persistent saves, Megatron may make others, to shared storage or to local disks.
  void read_checkpoints() {
    const std::int64_t persistent = save_interval("save_interval");
    const std::int64_t other = save_interval("non_persistent_save_interval");
    const bool is_other_first = other > 0 && (persistent == 0 || other < persistent);
    if (persistent == 0 && other == 0) return;
    const auto add = [&](std::string_view key, std::string text) {
      add_launch_setting(launch_.checkpoints, key, std::move(text), arguments_.where());
    };
    add("forecast.checkpoint_interval",
        fmt::format("{} steps", is_other_first ? other : persistent));
    if (is_other_first && arguments_.text("non_persistent_ckpt_type") == "local") {
      add("forecast.checkpoint", "local");
      if (persistent > 0) add("forecast.durable_interval", fmt::format("{} steps", persistent));
    } else {
      add("forecast.checkpoint", flag("async_save") ? "background" : "blocking");
    }
  }

  LaunchArguments arguments_;
  bool is_log_;
  Warnings& warnings_;
  Launch launch_;
  std::vector<std::uint32_t> chunks_;
  bool has_npus_;
  std::uint32_t tp_;
  std::uint32_t cp_;
  std::uint32_t pp_;
  std::uint32_t dp_;
};

}  // namespace

Launch read_megatron(const Value& given, bool is_log, std::uint32_t npus, Warnings& warnings) {
  return MegatronReader{given, is_log, npus, warnings}.read();
}

}  // namespace astra::workloads
