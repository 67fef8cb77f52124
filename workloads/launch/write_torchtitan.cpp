// A plan as a torchtitan job.

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "workloads/launch/arguments.hpp"
#include "workloads/launch/toml.hpp"
#include "workloads/launch/torchtitan.hpp"
#include "workloads/launch/writers.hpp"
#include "workloads/transformer/model_file.hpp"

namespace astra::workloads {
namespace {

class TitanWriter {
 public:
  explicit TitanWriter(const LaunchToWrite& job) : job_{job}, plan_{job.plan} {}

  WrittenLaunch write() && {
    std::optional<Plan> before;
    if (job_.origin != nullptr) {
      Warnings ignored;
      before = plan_of_launch(parse_launch(*job_.origin, plan_.ranks(), ignored), {});
    } else {
      write_model();
    }
    write_degrees();
    write_pipeline();
    write_recomputation();
    if (!before || before->precision != plan_.precision ||
        before->fp8_parameters != plan_.fp8_parameters) {
      write_precision();
    }
    if (!before || before->fused != plan_.fused) write_kernels();
    written_.text = change_toml(job_.origin != nullptr ? job_.origin->text : "", changes_);
    return std::move(written_);
  }

 private:
  /// Removes a key, under its earlier names too.
  void clear(std::string_view key) {
    for (const Value& alias : table_.find("aliases")->children) {
      if (alias.text == key) changes_.children.push_back({.key = alias.key});
    }
    changes_.children.push_back({.key = std::string{key}});
  }
  /// Sets a key to a value that is in TOML's syntax.
  void set(std::string_view key, const auto& value) {
    clear(key);
    add_launch_setting(changes_, key, fmt::format("{}", value), {});
    written_.plan_arguments.push_back(fmt::format("{} = {}", key, changes_.children.back().text));
  }
  void set_text(std::string_view key, std::string_view text) {
    set(key, fmt::format("{:?}", text));
  }
  /// Leaves the key out where it has its default.
  void set_unless_usual(std::string_view key, const auto& value) {
    if (fmt::format("{}", value) == table_.find("read")->find(key)->text) {
      clear(key);
    } else {
      set(key, value);
    }
  }

  /// Names the flavour that has the model's shape, or else the nearest in size that has experts
  /// only if the model does.
  void write_model() {
    const double wanted = total_parameters(job_.model);
    double least = INFINITY;
    std::pair<std::string_view, std::string_view> best;
    for (const Value& name : table_.find("models")->children) {
      for (const Value& flavour : name.children) {
        const Model model = model_from_document(flavour);
        const double distance = has_same_shape(model, job_.model)
                                    ? -1
                                    : std::abs(std::log(total_parameters(model) / wanted));
        if (distance >= least || (model.experts > 0) != (job_.model.experts > 0)) continue;
        least = distance;
        best = {name.key, flavour.key};
      }
    }
    set_text("model.name", best.first);
    set_text("model.flavor", best.second);
  }

  void write_degrees() {
    const std::uint32_t shards =
        plan_.zero == Zero::none ? 1 : std::max(plan_.shards() / plan_.cp, 1U);
    set_unless_usual("parallelism.data_parallel_replicate_degree", plan_.dp / shards);
    set("parallelism.data_parallel_shard_degree", shards);
    set_unless_usual("parallelism.tensor_parallel_degree", plan_.tp);
    set_unless_usual("parallelism.enable_async_tensor_parallel",
                     plan_.tp > 1 && plan_.overlap_tensor == TensorOverlap::full);
    set_unless_usual("parallelism.disable_loss_parallel", !plan_.stack.parallel_loss);
    set_unless_usual("parallelism.context_parallel_degree", plan_.cp);
    if (plan_.cp > 1) set_text("parallelism.context_parallel_rotate_method", "alltoall");
    set_unless_usual("parallelism.expert_parallel_degree", plan_.ep);
    set_unless_usual("parallelism.expert_tensor_parallel_degree", plan_.ep > 1 ? plan_.etp : 1);
    clear("parallelism.expert_parallel_comm_backend");
    if (plan_.ep > 1 && plan_.expert_dispatch == ExpertDispatch::per_node) {
      set_text("parallelism.expert_parallel_comm_backend", "deepep");
    }
    clear("parallelism.fsdp_reshard_after_forward");
    if (plan_.pp == 1 && plan_.keep_weights != KeepWeights::pass)
      set_text("parallelism.fsdp_reshard_after_forward", "never");
    set_unless_usual("training.enable_cpu_offload",
                     plan_.offloads(kOffloadOptimizer | kOffloadWeights));
    set("training.local_batch_size",
        plan_.pp == 1 ? plan_.micro_batch : plan_.global_batch / plan_.dp);
    set("training.global_batch_size", plan_.global_batch);
    set("training.seq_len", plan_.seq_len);
  }

  [[nodiscard]] std::string_view schedule_name() const {
    if (plan_.pipeline_schedule == PipelineSchedule::zero_bubble_v) return "ZBVZeroBubble";
    if (plan_.pipeline_schedule == PipelineSchedule::dualpipe_v) return "DualPipeV";
    if (plan_.pipeline_schedule == PipelineSchedule::gpipe)
      return plan_.vpp > 1 ? "LoopedBFS" : "GPipe";
    return plan_.vpp > 1 ? "Interleaved1F1B" : "1F1B";
  }

  /// Names every module of every chunk.
  [[nodiscard]] std::string model_parts() const {
    std::vector<std::string> parts;
    std::uint32_t layer = 0;
    for (const std::uint32_t count : job_.layers) {
      std::vector<std::string> modules;
      if (parts.empty()) modules.emplace_back("tok_embeddings");
      for (std::uint32_t i = 0; i < count; ++i)
        modules.push_back(fmt::format("layers.{}", layer++));
      if (parts.size() + 1 == job_.layers.size()) modules.insert(modules.end(), {"norm", "output"});
      parts.push_back(fmt::format("[\"{}\"]", fmt::join(modules, "\", \"")));
    }
    return fmt::format("[{}]", fmt::join(parts, ", "));
  }

  void write_pipeline() {
    constexpr std::string_view kPrefix = "parallelism.pipeline_parallel_";
    for (const Value& key : table_.find("read")->children) {
      if (key.key.starts_with(kPrefix)) clear(key.key);
    }
    clear("parallelism.module_fqns_per_model_part");
    if (plan_.pp == 1) return;
    const auto key = [&](std::string_view name) { return fmt::format("{}{}", kPrefix, name); };
    set(key("degree"), plan_.pp);
    set_text(key("schedule"), schedule_name());
    if (!plan_.schedule_file.empty()) set_text(key("schedule_csv"), plan_.schedule_file);
    set(key("microbatch_size"), plan_.micro_batch);
    // torchtitan's own rule can give the chunks their layers, if some weights of the embedding and
    // the loss lead to them.
    const std::uint32_t layers = job_.model.layers;
    const std::uint32_t chunks = size32(job_.layers);
    for (const std::uint32_t first : {1U, 0U, 2U, 3U}) {
      for (const std::uint32_t last : {1U, 0U, 2U, 3U, 4U, 5U, 6U}) {
        const std::uint32_t each = (layers + first + last + chunks - 1) / chunks;
        const bool counts_chunks =
            plan_.vpp <= 2 || (layers + first + last + each - 1) / each == chunks;
        if (!counts_chunks ||
            !std::ranges::equal(torchtitan_chunks(layers, chunks, first, last), job_.layers))
          continue;
        set_unless_usual(key("first_stage_less_layers"), first);
        set_unless_usual(key("last_stage_less_layers"), last);
        if (plan_.vpp > 2) set(key("layers_per_stage"), each);
        return;
      }
    }
    set("parallelism.module_fqns_per_model_part", model_parts());
  }

  void write_recomputation() {
    constexpr std::string_view kOption = "activation_checkpoint.selective_ac_option";
    const bool recomputes = plan_.recompute != Recompute::none && plan_.recompute_layers > 0;
    const bool is_full = plan_.recompute == Recompute::full;
    const bool is_whole = is_full && plan_.recompute_layers == 1;
    set_text("activation_checkpoint.mode", !recomputes ? "none" : is_whole ? "full" : "selective");
    clear(kOption);
    if (!recomputes || is_whole) return;
    const double period = std::min<double>(std::round(1 / plan_.recompute_layers), kMaxLayers);
    set_text(kOption, is_full ? fmt::format("{}", period) : "op");
  }

  void write_precision() {
    constexpr std::string_view kGather = "quantize.linear.float8.enable_fsdp_float8_all_gather";
    clear("model.converters");
    if (plan_.precision != Precision::fp8) return;
    set("model.converters", job_.model.expert_layers() > 0
                                ? R"(["quantize.linear.float8", "quantize.grouped_mm.float8"])"
                                : R"(["quantize.linear.float8"])");
    set("quantize.linear.float8.filter_fqns", R"(["output"])");
    if (job_.model.expert_layers() > 0) set("quantize.grouped_mm.float8.fqns", R"(["experts"])");
    set_unless_usual(kGather, plan_.fp8_parameters);
  }

  void write_kernels() {
    const bool model = plan_.fuses(kFusedActivation | kFusedRotary);
    const bool loss = plan_.fuses(kFusedLoss);
    set_unless_usual("compile.enable", model || loss);
    clear("compile.components");
    if (model != loss) set("compile.components", model ? R"(["model"])" : R"(["loss"])");
    clear("optimizer.implementation");
    if (!plan_.fuses(kFusedOptimizer)) set_text("optimizer.implementation", "foreach");
  }

  const LaunchToWrite& job_;
  const Plan& plan_;
  const Value& table_ = framework_table("torchtitan");
  Value changes_{.kind = Value::Kind::map};
  WrittenLaunch written_{.framework = "torchtitan"};
};

}  // namespace

WrittenLaunch write_torchtitan(const LaunchToWrite& job) { return TitanWriter{job}.write(); }

}  // namespace astra::workloads
