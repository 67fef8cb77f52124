#include "validation/runs/gpt_runs.hpp"

#include <array>

#include <fmt/core.h>

#include "astra_core/limits.hpp"
#include "astra_core/text.hpp"
#include "simulation/settings/presets.hpp"
#include "simulation/settings/stacks.hpp"

namespace astra::validation::runs {
namespace {

/// The presets for a GPU whose name contains both `gpu` and `memory`.
struct Hardware {
  std::string_view gpu;
  std::string_view memory;
  std::string_view cluster;
  std::string_view npu;
};

/// The first row serves for a name that is not known. Of the rows that match a name, the last
/// holds.
constexpr auto kHardware = std::to_array<Hardware>({
    {.gpu = "h100", .cluster = "dgx-h100", .npu = "h100-sxm"},
    {.gpu = "v100", .cluster = "dgx-a100", .npu = "v100-sxm"},
    {.gpu = "a100", .cluster = "dgx-a100", .npu = "a100-sxm"},
    {.gpu = "a100", .memory = "40", .cluster = "dgx-a100", .npu = "a100-sxm-40gb"},
    {.gpu = "b200", .cluster = "dgx-b200", .npu = "b200"},
    {.gpu = "gb200", .cluster = "gb200-nvl72", .npu = "gb200"},
});

constexpr auto kShardings = std::to_array<Named<std::string_view>>(
    {{"none", "0"}, {"fsdp_shard_grad_op", "2"}, {"fsdp_full_shard", "3"}});

Hardware hardware_of(const Field& gpu, Warnings& warnings) {
  std::optional<Hardware> found;
  const std::string name = fold_case(gpu.text);
  for (const Hardware& hardware : kHardware) {
    if (name.find(hardware.gpu) != std::string::npos &&
        name.find(hardware.memory) != std::string::npos)
      found = hardware;
  }
  if (!found) {
    warnings.add(WarningCode::assumed,
                 fmt::format("{}: gpu {} is not known, so its runs are predicted as {}",
                             gpu.where.file, excerpt(gpu.text), kHardware.front().npu));
  }
  return found.value_or(kHardware.front());
}

std::vector<simulation::Option> training_run_options(const CsvRow& row, Warnings& warnings) {
  const Hardware hardware = hardware_of(row["gpu"], warnings);
  std::string_view precision = row["precision"].text;
  if (fold_case(precision).starts_with("amp_")) precision.remove_prefix(4);
  std::vector<simulation::Option> options{
      {"workload", "gpt3-175b"},
      {"cluster", std::string{hardware.cluster}},
      {"stack",
       known_or(row["family"], simulation::stack_presets(), simulation::kDefaultStack, warnings)},
      {"precision", std::string{precision}},
      {"zero", std::string{parse_choice(row["sharding"], kShardings)}}};
  const auto set = [&](std::string_view key, const auto& value) {
    options.push_back({"set", fmt::format("{}={}", key, value)});
  };
  for (const std::string_view key : {"tp", "pp", "dp", "seq_len", "global_batch", "micro_batch",
                                     "recompute", "sequence_parallel", "flash_attention"}) {
    set(fmt::format("plan.{}", key), row[key].text);
  }
  for (const auto& [key, column] : {std::pair{"model.layers", "layers"},
                                    {"model.hidden", "hidden"},
                                    {"model.feed_forward", "ffn_hidden"},
                                    {"model.heads", "heads"},
                                    {"model.vocabulary", "vocab"},
                                    {"plan.vpp", "interleave"},
                                    {"npus", "gpus"}}) {
    set(key, row[column].text);
  }
  set("cluster.npu", hardware.npu);
  const std::int64_t node = parse_integer(row["gpus_per_node"], 1, kMaxNpus);
  set("cluster.network.nvlink.size", node);
  const auto set_rate = [&](std::string_view key, const Field& rate, std::int64_t sharers) {
    if (rate.text.empty()) return;
    set(key, fmt::format("{} GB/s", parse_measured(rate) / static_cast<double>(sharers)));
  };
  set_rate("cluster.network.nvlink.bandwidth", row["intra_GBps_per_gpu_per_dir"], 1);
  set_rate("cluster.network.rail.bandwidth", row["inter_GBps_per_node_per_dir"], node);
  return options;
}

}  // namespace

std::vector<MeasuredRun> read_gpt_runs(const Measurements& measurements, Warnings& warnings) {
  const auto table = measurements.table(
      "training-runs",
      {"run",
       "family",
       "layers",
       "hidden",
       "ffn_hidden",
       "heads",
       "vocab",
       "seq_len",
       "global_batch",
       "micro_batch",
       "tp",
       "pp",
       "dp",
       "interleave",
       "sequence_parallel",
       "sharding",
       "recompute",
       "flash_attention",
       "precision",
       "gpu",
       "gpus",
       "gpus_per_node",
       "seconds_per_iteration"},
      {"intra_GBps_per_gpu_per_dir", "inter_GBps_per_node_per_dir", kPeakColumn});
  if (!table) return {};
  std::vector<MeasuredRun> runs;
  runs.reserve(table->row_count());
  for (CsvRow row{*table, 0}; row.index < table->row_count(); ++row.index) {
    runs.push_back(run_of_row(row, training_run_options(row, warnings), "seconds_per_iteration"));
  }
  return runs;
}

}  // namespace astra::validation::runs
