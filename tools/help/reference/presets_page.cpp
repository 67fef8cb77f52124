#include <algorithm>

#include <fmt/format.h>

#include "astra_core/facts/facts.hpp"
#include "astra_core/quantity.hpp"
#include "simulation/settings/presets.hpp"
#include "simulation/settings/sections/sections.hpp"
#include "simulation/settings/stacks.hpp"
#include "simulation/storage/files/scenario_file.hpp"
#include "tools/help/reference/markdown.hpp"
#include "tools/help/reference/pages.hpp"
#include "tools/output/model.hpp"
#include "tools/preset_list.hpp"
#include "workloads/transformer/model_file.hpp"

namespace astra::tools {
namespace {

using Cells = std::vector<std::string>;

/// Each row has a preset's name, the `cells` of its file, and its description.
std::string preset_table(std::span<const Preset> presets, Cells header,
                         Cells (*cells)(const Value& file)) {
  header.insert(header.begin(), "Preset");
  header.emplace_back("Description");
  MarkdownRows rows{std::move(header)};
  for (const Preset& preset : presets) {
    Cells& row = rows.emplace_back(cells(parse_yaml(preset.text, std::string{preset.name})));
    row.insert(row.begin(), markdown_code(preset.name));
    row.push_back(markdown_text(description_of(preset)));
  }
  return markdown_table(rows);
}

std::string figure_or_blank(double figure) { return figure == 0 ? "" : format_figure(figure); }

Cells cluster_cells(const Value& file) {
  Reading reading;
  const simulation::Cluster cluster = simulation::read_cluster(file, reading);
  const auto dimension = [](const topologies::DimensionSpec& one) {
    return markdown_code(one.name) + ": " + markdown_text(describe(one));
  };
  return {markdown_text(cluster.npu.name),
          fmt::to_string(fmt::join(each(cluster.network.dimensions, dimension), ". "))};
}

Cells npu_cells(const Value& file) {
  Reading reading;
  workloads::Npu npu;
  simulation::npu_section().read(npu, file, reading);
  return {figure_or_blank(npu.peak_bf16 / 1e12), figure_or_blank(npu.peak_fp8 / 1e12),
          format_size(npu.memory), figure_or_blank(gigabytes_per_second(npu.memory_bandwidth)),
          figure_or_blank(npu.power)};
}

Cells model_cells(const Value& file) {
  const workloads::Model model = workloads::model_from_document(file);
  const bool has_experts = model.experts > 0;
  std::string experts;
  if (has_experts) experts = fmt::format("{} of {}", model.experts_per_token, model.experts);
  if (model.shared_experts > 0) experts += fmt::format(", and {} shared", model.shared_experts);
  return {format_tokens(total_parameters(model)),
          has_experts ? format_tokens(active_parameters(model)) : "",
          std::to_string(model.layers),
          format_count(model.hidden),
          model.latent() ? fmt::format("{}, latent", model.heads)
                         : fmt::format("{} / {}", model.heads, model.kv_head_count()),
          experts,
          fmt::format("{} x {}", format_count(model.global_batch), format_count(model.seq_len))};
}

Cells stack_cells(const Value& file) {
  Reading reading;
  const Value* base = file.find("base");
  return {base == nullptr ? "" : markdown_code(base->text),
          markdown_code(name_of(simulation::read_stack(file, reading).stack.framework,
                                workloads::kFrameworks))};
}

}  // namespace

std::string presets_page() {
  return fmt::format(
      "# Presets\n\nA preset is a file that is built into the program, and its name works wherever "
      "such a file does. `astra inspect --presets` lists them. To see all of a preset's values "
      "with their sources, or to start a file of your own from it, print it:\n\n"
      "```sh\nastra inspect --preset dgx-h100 > my-cluster.yml\n```\n"
      "\n## Clusters\n\nThese are for `--cluster`. `--npus` resizes the outermost dimension.\n{}"
      "\n## NPUs\n\nThese are for the `npu` of a [cluster file](cluster-files.md). The peaks are "
      "those of dense GEMMs.\n{}"
      "\n## Models\n\nThese are for `--workload`. The active parameters are those that one token "
      "uses, and the batch is the default number of sequences times their tokens.\n{}"
      "\n## Stacks\n\nThese are for `--stack`. Each is its base with a few changes, and the rules "
      "of its framework say which plans would start.\n{}"
      "\n## Storage workloads\n\nThese are for `astra storage`.\n{}",
      preset_table(simulation::cluster_presets(), {"NPU", "Dimensions, innermost first"},
                   cluster_cells),
      preset_table(simulation::npu_presets(),
                   {"bf16, TFLOP/s", "fp8, TFLOP/s", "Memory", "Its bandwidth, GB/s", "Power, W"},
                   npu_cells),
      preset_table(
          workloads::model_presets(),
          {"Parameters", "Active", "Layers", "Hidden", "Heads / KV heads", "Experts", "Batch"},
          model_cells),
      preset_table(simulation::stack_presets(), {"Base", "Framework"}, stack_cells),
      preset_table(simulation::storage_presets(), {}, [](const Value&) { return Cells{}; }));
}

}  // namespace astra::tools
