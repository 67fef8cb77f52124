// How Megatron's arguments share the layers among the chunks of a pipeline.

#include <algorithm>
#include <string>

#include <fmt/core.h>

#include "workloads/launch/megatron.hpp"

namespace astra::workloads {
namespace {

/// "E(t*2|)*3L" becomes "Ett|tt|tt|L". Commas are for the eye.
std::string unroll_layout(const Field& layout) {
  constexpr std::size_t kLongest = std::size_t{4} * kMaxLayers;
  std::string unrolled;
  std::size_t group = 0;  // Where the last bracket opened.
  std::size_t last = 0;   // Where what a star would repeat begins.
  for (std::string_view rest = layout.text; !rest.empty();) {
    const char letter = rest.front();
    rest.remove_prefix(1);
    if (letter == '(') {
      group = unrolled.size();
    } else if (letter == ')') {
      last = group;
    } else if (letter == '*') {
      const std::string_view digits = rest.substr(0, rest.find_first_not_of("0123456789"));
      rest.remove_prefix(digits.size());
      const std::string once = unrolled.substr(last);
      unrolled.erase(last);
      for (auto times = parse_integer({digits, layout.name, layout.where}, 0, kMaxLayers);
           times > 0 && unrolled.size() <= kLongest; --times) {
        unrolled += once;
      }
      group = std::min(group, unrolled.size());
    } else if (std::string_view{"EtmL|"}.find(letter) != std::string_view::npos) {
      last = unrolled.size();
      unrolled += letter;
    } else if (letter != ',') {
      layout.refuse("is not a layout", "write it like Et*3|(t*4|)*6t*3L");
    }
    if (unrolled.size() > kLongest) layout.refuse("is too long", "check its counts");
  }
  return unrolled;
}

std::vector<std::uint32_t> count_between_bars(std::string_view text, const auto& is_layer) {
  std::vector<std::uint32_t> chunks(1);
  for (const char letter : text) {
    if (letter == '|') chunks.push_back(0);
    if (letter != '|' && is_layer(letter)) ++chunks.back();
  }
  return chunks;
}

/// The first and the last stage may have layers of their own, and the others share the rest.
std::vector<std::uint32_t> layers_of_stages(const LaunchArguments& arguments, std::uint32_t layers,
                                            std::uint32_t stages) {
  const auto first = arguments.count("decoder_first_pipeline_num_layers", 0);
  const auto last = arguments.count("decoder_last_pipeline_num_layers", 0);
  const std::int64_t others = std::int64_t{stages} - (first ? 1 : 0) - (last ? 1 : 0);
  const std::int64_t left = std::int64_t{layers} - first.value_or(0) - last.value_or(0);
  const Value& degree = arguments.required("pipeline_model_parallel_size");
  if (left < 0 || (others == 0 && left > 0)) {
    degree.field().refuse(
        fmt::format("with its first and last stages does not hold {} layers", layers),
        "change --decoder-first-pipeline-num-layers, or that of the last");
  }
  if (others > 0) require_division(left, "layers", others, degree);
  std::vector<std::uint32_t> counts(stages,
                                    static_cast<std::uint32_t>(others > 0 ? left / others : 0));
  counts.front() = first.value_or(counts.front());
  counts.back() = last.value_or(counts.back());
  return counts;
}

}  // namespace

std::vector<std::uint32_t> read_megatron_chunks(const LaunchArguments& arguments,
                                                std::uint32_t layers) {
  const Value& degree = arguments.required("pipeline_model_parallel_size");
  const auto stages = static_cast<std::uint32_t>(parse_integer(degree.field(), 1, kMaxLayers));
  if (stages == 1) return {layers};
  const std::string_view pattern = arguments.text("hybrid_layer_pattern");
  std::vector<std::uint32_t> chunks;
  if (const Value* layout = arguments.find("pipeline_model_parallel_layout")) {
    const std::string unrolled = unroll_layout(layout->field());
    if (const auto listed = std::ranges::count(unrolled, 't'); listed != layers) {
      layout->field().refuse(fmt::format("has {} layers, and the model has {}", listed, layers),
                             "give a t for each layer");
    }
    chunks = count_between_bars(unrolled, [](char letter) { return letter == 't'; });
  } else if (pattern.find('|') != std::string_view::npos) {
    chunks = count_between_bars(pattern.substr(0, pattern.find('/')), [](char) { return true; });
  }
  if (!chunks.empty()) {
    require_division(std::ssize(chunks), "chunks", stages, degree);
    return chunks;
  }

  // The embedding and the loss may each take the place of a layer.
  const std::uint32_t embedding = arguments.flag("account_for_embedding_in_pipeline_split") ? 1 : 0;
  const std::uint32_t loss = arguments.flag("account_for_loss_in_pipeline_split") ? 1 : 0;
  const std::vector<std::uint32_t> held =
      layers_of_stages(arguments, layers + embedding + loss, stages);
  std::uint32_t rounds = 1;
  const Value* cause = &degree;
  for (const char* name :
       {"virtual_pipeline_model_parallel_size", "num_virtual_stages_per_pipeline_rank"}) {
    if (!arguments.gives(name)) continue;
    cause = &arguments.required(name);
    rounds = static_cast<std::uint32_t>(parse_integer(cause->field(), 1, kMaxLayers / stages));
  }
  if (const auto each = arguments.count("num_layers_per_virtual_pipeline_stage")) {
    cause = &arguments.required("num_layers_per_virtual_pipeline_stage");
    require_division(held.front(), "layers of a stage", *each, *cause);
    rounds = std::max(held.front() / *each, 1U);
  }
  for (std::uint32_t round = 0; round < rounds; ++round) {
    for (const std::uint32_t count : held) {
      require_division(count, "layers of a stage", rounds, *cause);
      chunks.push_back(count / rounds);
    }
  }
  chunks.front() -= std::min(embedding, chunks.front());
  chunks.back() -= std::min(loss, chunks.back());
  return chunks;
}

}  // namespace astra::workloads
