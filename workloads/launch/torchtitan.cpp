#include "workloads/launch/torchtitan.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <numeric>

#include <fmt/format.h>

#include "astra_core/limits.hpp"
#include "astra_core/names.hpp"
#include "astra_core/text.hpp"
#include "workloads/launch/arguments.hpp"
#include "workloads/transformer/model_file.hpp"

namespace astra::workloads {
namespace {

struct TitanSchedule {
  std::string_view ours;
  bool is_looped = false;  ///< A stage has several chunks, and two unless it is told.
};

constexpr auto kTitanSchedules = std::to_array<Named<TitanSchedule>>({
    {"1F1B", {"1f1b"}},
    {"GPipe", {"gpipe"}},
    {"Interleaved1F1B", {"1f1b", true}},
    {"LoopedBFS", {"gpipe", true}},
    {"InterleavedZeroBubble", {"1f1b", true}},
    {"ZBVZeroBubble", {"zb-v", true}},
    {"DualPipeV", {"dualpipe-v", true}},
    {"PipelineScheduleSingle", {"table"}},
    {"PipelineScheduleMulti", {"table", true}},
});

/// Finds a model or a flavour. A near name is another model, and never what was meant, so the error
/// lists them all.
const Value& titan_model_named(const Value& map, std::string_view name, const Field& given) {
  std::vector<std::string_view> names;
  for (const Value& entry : map.children) {
    if (fold_case(entry.key) == fold_case(name)) return entry;
    names.push_back(entry.key);
  }
  given.refuse("is not a language model of torchtitan 0.2.2",
               fmt::format("the known ones are {}; for a shape of your own, name the nearest and "
                           "change it with --set model.KEY=VALUE",
                           fmt::join(names, ", ")));
}

Model read_titan_model(const LaunchArguments& arguments) {
  const Field name = arguments.required("model.name").field();
  const Field flavour = arguments.required("model.flavor").field();
  std::string_view shape = flavour.text;
  for (const std::string_view kernel : {"_flex", "_varlen"})
    shape = shape.substr(0, shape.find(kernel));
  const Value& flavours = titan_model_named(*arguments.table().find("models"),
                                            name.text == "llama3_ft" ? "llama3" : name.text, name);
  Model model = model_from_document(titan_model_named(flavours, shape, flavour));
  model.name = fmt::format("{} {}", name.text, flavour.text);
  return model;
}

class TitanReader {
 public:
  TitanReader(const Value& given, std::uint32_t npus, Warnings& warnings)
      : arguments_{framework_table("torchtitan"), given}, warnings_{warnings} {
    arguments_.name_the_rest(false, warnings);
    launch_.stack = arguments_.table().find("stack")->text;
    launch_.model = read_titan_model(arguments_);
    read_degrees(npus);
  }

  Launch read() && {
    read_batch();
    if (pp_ > 1) read_pipeline();
    read_sharding();
    read_recomputation();
    read_kernels();
    read_checkpoints();
    return std::move(launch_);
  }

 private:
  void set(Value& map, std::string_view key, const auto& value) const {
    add_launch_setting(map, fmt::format("plan.{}", key), fmt::format("{}", value),
                       arguments_.where());
  }
  void choose(std::string_view key, const auto& value) { set(launch_.choices, key, value); }
  void fix(std::string_view key, const auto& value) { set(launch_.job, key, value); }
  [[nodiscard]] std::uint32_t degree(std::string_view name) const {
    const Field field = arguments_.required(fmt::format("parallelism.{}_degree", name)).field();
    return static_cast<std::uint32_t>(parse_integer(field, 1, kMaxNpus));
  }
  /// Reads a count, with 0 for the -1 that leaves it open.
  [[nodiscard]] std::uint32_t count_or_zero(std::string_view name) const {
    return arguments_.text(name) == "-1" ? 0 : *arguments_.count(name);
  }

  void read_degrees(std::uint32_t npus) {
    const std::uint32_t tp = degree("tensor_parallel");
    cp_ = degree("context_parallel");
    pp_ = degree("pipeline_parallel");
    const std::uint32_t copies = degree("data_parallel_replicate");
    shards_ = count_or_zero("parallelism.data_parallel_shard_degree");
    const double stated = 1.0 * tp * cp_ * pp_ * copies * shards_;
    if (stated > kMaxNpus) {
      throw InputError{arguments_.where(), fmt::format("the degrees need {:.0f} NPUs", stated),
                       fmt::format("the limit is {}", format_count(kMaxNpus))};
    }
    launch_.npus = static_cast<std::uint32_t>(stated);
    dp_ = std::max((npus > 0 ? npus : launch_.npus) / tp / cp_ / pp_, 1U);
    if (shards_ == 0) {
      if (npus > 0) {
        require_division(dp_, "replicas", copies,
                         arguments_.required("parallelism.data_parallel_replicate_degree"));
      }
      shards_ = std::max(dp_ / copies, 1U);
    }
    choose("tp", tp);
    choose("cp", cp_);
    choose("pp", pp_);
    choose("order", "tp-cp-ep-dp-pp");
    fix("sequence_parallel", true);
    fix("overlap_tensor", arguments_.flag("parallelism.enable_async_tensor_parallel"));
    fix("context_exchange", "ring");
    if (cp_ > 1 && arguments_.text("parallelism.context_parallel_rotate_method") == "allgather") {
      arguments_.leave_out("parallelism.context_parallel_rotate_method",
                           "keys and values go round a ring", warnings_);
    }
    if (launch_.model.experts == 0) return;
    // Without expert parallelism, the experts are split as the other layers are.
    const std::uint32_t ep = degree("expert_parallel");
    choose("ep", ep);
    choose("etp", ep == 1 ? tp : degree("expert_tensor_parallel"));
    launch_.etp_follows_tp = ep == 1;
    const bool merges = arguments_.text("parallelism.expert_parallel_comm_backend") == "deepep";
    fix("expert_dispatch", merges ? "per-node" : "per-expert");
  }

  void read_batch() {
    const std::uint32_t local = *arguments_.count("training.local_batch_size");
    const std::uint32_t length = *arguments_.count("training.seq_len");
    const std::int64_t at_once = std::int64_t{local} * dp_;
    std::int64_t batch = count_or_zero("training.global_batch_size");
    if (batch == 0) batch = at_once;
    fix("global_batch", batch);
    fix("seq_len", length);
    add_launch_setting(launch_.job, "run.tokens",
                       fmt::format("{}", static_cast<double>(batch) * length *
                                             *arguments_.count("training.steps")),
                       arguments_.where());
    if (pp_ == 1) {
      choose("micro_batch", local);
      return;
    }
    constexpr std::string_view kMicroBatch = "parallelism.pipeline_parallel_microbatch_size";
    require_division(local, "sequences of a local batch", *arguments_.count(kMicroBatch),
                     arguments_.required(kMicroBatch));
    choose("micro_batch", *arguments_.count(kMicroBatch));
    if (batch > at_once) {
      arguments_.leave_out("training.global_batch_size",
                           "the pipeline fills once a step, and not once for each local batch",
                           warnings_);
    }
  }

  [[nodiscard]] std::vector<std::uint32_t> read_chunks(bool is_looped) const {
    const std::uint32_t layers = launch_.model.layers;
    std::vector<std::uint32_t> chunks;
    if (const Value* parts = arguments_.find("parallelism.module_fqns_per_model_part")) {
      for (const Value* part : parts->items()) {
        chunks.push_back(static_cast<std::uint32_t>(std::ranges::count_if(
            part->children,
            [](const Value& module) { return module.text.starts_with("layers."); })));
      }
      if (const auto listed = std::reduce(chunks.begin(), chunks.end()); listed != layers) {
        throw InputError{
            parts->where(),
            fmt::format("the model's parts have {} layers, and it has {}", listed, layers),
            "name each layer once"};
      }
      return chunks;
    }
    const std::uint32_t first =
        *arguments_.count("parallelism.pipeline_parallel_first_stage_less_layers", 0);
    const std::uint32_t last =
        *arguments_.count("parallelism.pipeline_parallel_last_stage_less_layers", 0);
    std::uint32_t count = is_looped ? 2 * pp_ : pp_;
    if (const auto each = arguments_.count("parallelism.pipeline_parallel_layers_per_stage")) {
      count = (layers + first + last + *each - 1) / *each;
    }
    chunks = torchtitan_chunks(layers, count, first, last);
    if (chunks.empty()) {
      throw InputError{arguments_.where(),
                       fmt::format("the model's {} layers do not fill {} chunks", layers, count),
                       "lower pipeline_parallel_degree: torchtitan would refuse this too"};
    }
    return chunks;
  }

  void read_pipeline() {
    constexpr std::string_view kSchedule = "parallelism.pipeline_parallel_schedule";
    const TitanSchedule schedule =
        parse_choice(arguments_.required(kSchedule).field(), kTitanSchedules);
    const std::vector<std::uint32_t> chunks = read_chunks(schedule.is_looped);
    require_division(std::ssize(chunks), "chunks", pp_,
                     arguments_.required("parallelism.pipeline_parallel_degree"));
    choose("vpp", chunks.size() / pp_);
    choose("chunk_layers", fmt::to_string(fmt::join(chunks, ",")));
    if (const auto table = arguments_.text("parallelism.pipeline_parallel_schedule_csv");
        !table.empty()) {
      // torchtitan looks for it from where the job starts, and not beside the job's file.
      choose("schedule_file", std::filesystem::absolute(table).string());
      return;
    }
    choose("pipeline_schedule", schedule.ours);
    if (same_name(arguments_.text(kSchedule), "InterleavedZeroBubble")) {
      arguments_.leave_out(kSchedule, "Interleaved1F1B is taken, which has a longer bubble",
                           warnings_);
    }
  }

  void read_sharding() {
    // What is never sharded is PyTorch's DDP.
    const bool is_sharded = shards_ > 1 || cp_ > 1 || dp_ == 1;
    choose("zero", is_sharded ? 3 : 0);
    if (is_sharded && shards_ < dp_) choose("shard_size", std::int64_t{shards_} * cp_);
    constexpr auto kPolicies =
        std::to_array<Named<bool>>({{"default", false}, {"always", true}, {"never", false}});
    const Value& policy = arguments_.required("parallelism.fsdp_reshard_after_forward");
    const bool always_frees = parse_choice(policy.field(), kPolicies);
    if (pp_ == 1) {
      choose("keep_weights", always_frees || policy.text == "default" ? "pass" : "backward");
    } else {  // A pipeline keeps weights and gradients whole until its last micro-batch.
      choose("keep_weights", "step");
      choose("keep_gradients", true);
      if (always_frees) {
        arguments_.leave_out("parallelism.fsdp_reshard_after_forward",
                             "a pipeline keeps its weights whole", warnings_);
      }
    }
    choose("offload",
           arguments_.flag("training.enable_cpu_offload") ? "optimizer+weights" : "none");
    fix("gradient_precision", "fp32");
  }

  void read_recomputation() {
    constexpr auto kModes =
        std::to_array<Named<std::string_view>>({{"none", "none"},
                                                {"full", "full"},
                                                {"selective", "selective"},
                                                {"memory_budget", "selective"}});
    constexpr std::string_view kMode = "activation_checkpoint.mode";
    constexpr std::string_view kOption = "activation_checkpoint.selective_ac_option";
    std::string_view mode = parse_choice(arguments_.required(kMode).field(), kModes);
    double share = 1;
    if (arguments_.text(kMode) == "memory_budget") {
      arguments_.leave_out(kMode, "every second GEMM is recomputed", warnings_);
    } else if (mode == "selective" && arguments_.text(kOption) != "op") {
      mode = "full";  // A number says that one layer in so many is recomputed whole.
      share = 1.0 / std::max(*arguments_.count(kOption, 0), 1U);
    }
    choose("recompute", mode);
    choose("recompute_layers", share);
    fix("selective_parts", "norms+activation+alternate_multiplies");
  }

  void read_kernels() {
    bool is_fp8 = false;
    for (const std::string& converter : arguments_.words("model.converters")) {
      const bool is_known = converter.ends_with("float8");
      is_fp8 = is_fp8 || is_known || converter.ends_with("mx");
      if (is_known) continue;
      arguments_.leave_out(
          "model.converters",
          fmt::format("{} is {}", excerpt(converter),
                      converter.ends_with("mx") ? "taken as float8" : "passed over"),
          warnings_);
    }
    fix("precision", is_fp8 ? "fp8" : "bf16");
    fix("fp8_parameters",
        is_fp8 && arguments_.flag("quantize.linear.float8.enable_fsdp_float8_all_gather"));
    const auto compiles = [&](std::string_view part) {
      return arguments_.flag("compile.enable") &&
             std::ranges::count(arguments_.words("compile.components"), part) > 0;
    };
    std::string fused = "norms";  // PyTorch's own RMSNorm is one kernel.
    if (compiles("model")) fused += "+activation+rotary";
    if (compiles("loss")) fused += "+loss";
    if (arguments_.text("optimizer.implementation") == "fused") fused += "+optimizer";
    fix("fused", fused);
    add_launch_setting(launch_.job, "stack.parallel_loss",
                       arguments_.flag("parallelism.disable_loss_parallel") ? "false" : "true",
                       arguments_.where());
  }

  void read_checkpoints() {
    if (!arguments_.flag("checkpoint.enable") || arguments_.flag("checkpoint.load_only")) return;
    const Value& interval = arguments_.required("checkpoint.interval");
    // Early releases could count the interval in seconds.
    const bool is_time = same_name(arguments_.text("checkpoint.interval_type"), "seconds");
    add_launch_setting(launch_.checkpoints, "forecast.checkpoint_interval",
                       fmt::format("{} {}", interval.field().text, is_time ? "s" : "steps"),
                       interval.where());
    constexpr auto kModes = std::to_array<Named<std::string_view>>({
        {"disabled", "blocking"},
        {"async", "background"},
        {"async_with_pinned_mem", "background"},
    });
    const Value& mode = arguments_.required("checkpoint.async_mode");
    add_launch_setting(launch_.checkpoints, "forecast.checkpoint",
                       std::string{parse_choice(mode.field(), kModes)}, mode.where());
  }

  LaunchArguments arguments_;
  Warnings& warnings_;
  Launch launch_;
  std::uint32_t cp_ = 1;
  std::uint32_t pp_ = 1;
  std::uint32_t dp_ = 1;
  /// torchtitan's shard degree, which does not count context ranks.
  std::uint32_t shards_ = 1;
};

}  // namespace

std::vector<std::uint32_t> torchtitan_chunks(std::uint32_t layers, std::uint32_t chunks,
                                             std::uint32_t embedding, std::uint32_t loss) {
  const std::uint32_t weight = layers + embedding + loss;
  if (chunks > kMaxLayers || weight / chunks < std::max({embedding, loss, 1U})) return {};
  std::vector<std::uint32_t> counts(chunks, weight / chunks);
  for (std::uint32_t chunk = 0; chunk < weight % chunks; ++chunk) ++counts[chunk];
  counts.front() -= embedding;
  counts.back() -= loss;
  return counts;
}

Launch read_torchtitan(const Value& given, std::uint32_t npus, Warnings& warnings) {
  return TitanReader{given, npus, warnings}.read();
}

}  // namespace astra::workloads
