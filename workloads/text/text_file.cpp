#include "workloads/text/text_file.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>

#include <fmt/core.h>

#include "astra_core/io/word_lines.hpp"
#include "astra_core/limits.hpp"
#include "astra_core/text.hpp"

namespace astra::workloads {
namespace {

constexpr std::int64_t kMaxTextLayers = 1 << 22;

constexpr auto kTextTypes = std::to_array<Named<TextType>>({
    {"DATA", TextType::data},
    {"MODEL", TextType::model},
    {"HYBRID_DATA_MODEL", TextType::data_model},
    {"HYBRID_MODEL_DATA", TextType::model_data},
    {"HYBRID_CUSTOMIZED", TextType::customized},
    {"HYBRID_DLRM", TextType::dlrm},
    {"HYBRID_DLRM_ENHANCED", TextType::dlrm_enhanced},
    {"HYBRID_TRANSFORMER", TextType::transformer},
    {"HYBRID_TRANSFORMER_FWD_IN_BCKWD", TextType::recomputing_transformer},
    {"DISTRIBUTED_INFERENCE", TextType::inference},
    {"MICRO", TextType::micro},
});
/// The types that a layer of a customized workload may have.
constexpr auto kLayerTypes = std::span{kTextTypes}.first<4>();

constexpr auto kTextCollectives = std::to_array<Named<std::optional<TextCollective>>>({
    {"NONE", std::nullopt},
    {"ALLREDUCE", TextCollective{CollectiveKind::all_reduce}},
    {"ALLGATHER", TextCollective{CollectiveKind::all_gather}},
    {"REDUCESCATTER", TextCollective{CollectiveKind::reduce_scatter}},
    {"ALLTOALL", TextCollective{CollectiveKind::all_to_all}},
    {"BROADCAST", TextCollective{CollectiveKind::broadcast}},
    {"ALLREDUCE_EP", TextCollective{CollectiveKind::all_reduce, TextScope::expert}},
    {"ALLGATHER_EP", TextCollective{CollectiveKind::all_gather, TextScope::expert}},
    {"REDUCESCATTER_EP", TextCollective{CollectiveKind::reduce_scatter, TextScope::expert}},
    {"ALLTOALL_EP", TextCollective{CollectiveKind::all_to_all, TextScope::expert}},
    {"ALLREDUCE_DP_EP", TextCollective{CollectiveKind::all_reduce, TextScope::expert_data}},
    {"ALLGATHER_DP_EP", TextCollective{CollectiveKind::all_gather, TextScope::expert_data}},
    {"REDUCESCATTER_DP_EP", TextCollective{CollectiveKind::reduce_scatter, TextScope::expert_data}},
    {"ALLTOALL_DP_EP", TextCollective{CollectiveKind::all_to_all, TextScope::expert_data}},
});

constexpr std::string_view kModelGroupKey = "model_parallel_NPU_group";
constexpr std::string_view kCheckpointsKey = "checkpoints";
constexpr std::string_view kInitiatorsKey = "checkpoint_initiates";
constexpr std::string_view kBottomLayerKey = "DLRM_LAST_BOTTOM_LAYER";
constexpr std::string_view kOlderExpertKey = "expert_parallel_npu_group";
/// The keys of the first line. Only SimAI's headers have those after the first four.
constexpr std::array<std::string_view, 12> kHeaderKeys{
    kModelGroupKey, kCheckpointsKey, kInitiatorsKey, kBottomLayerKey, "ep",           "pp", "vpp",
    "ga",           "all_gpus",      "pp_comm",      "mode",          kOlderExpertKey};

using TextWords = std::vector<std::string_view>;

/// AICB may write a size with a decimal point.
Bytes bytes_in(const Field& field) {
  const double count = std::ceil(parse_number(field));
  if (count > 0x1p53) field.refuse("is too large", "sizes are in bytes");
  return Bytes{static_cast<std::int64_t>(count)};
}

/// The numbers after each key of the first line.
class TextHeader {
 public:
  TextHeader(const TextWords& words, Location where, Warnings& warnings)
      : where_{std::move(where)} {
    TextWords ignored;
    // The DLRM types of ASTRA-sim give their number without a key.
    TextWords* values = &values_[kBottomLayerKey];
    for (const std::string_view word : std::span{words}.subspan(1)) {
      if (word.find_first_of("0123456789+-.") == 0) {
        values->push_back(word);
        continue;
      }
      const auto* const key = std::ranges::find_if(
          kHeaderKeys, [&](std::string_view known) { return same_name(known, word); });
      if (key != kHeaderKeys.end()) {
        values = &values_[*key];
        continue;
      }
      if (const std::string_view meant = near_miss(word, kHeaderKeys); !meant.empty()) {
        Field{word, "key", where_}.refuse("is not known", fmt::format("did you mean {}?", meant));
      }
      warnings.add(WarningCode::ignored,
                   fmt::format("{}: \"{}\" is not known, and is ignored", to_string(where_), word));
      values = &ignored;
    }
    if (values_[kBottomLayerKey].empty()) values_.erase(kBottomLayerKey);
  }

  [[nodiscard]] bool has(std::string_view key) const { return values_.contains(key); }

  [[nodiscard]] Field field(std::string_view key) const {
    if (!has(key) || values_.at(key).size() != 1) {
      throw InputError{where_, fmt::format("this workload needs one number for {}", key),
                       fmt::format("write \"{}: N\" once on this line", key)};
    }
    return {values_.at(key).front(), key, where_};
  }

  [[nodiscard]] std::uint32_t count(std::string_view key, std::uint32_t otherwise) const {
    return has(key) ? static_cast<std::uint32_t>(parse_integer(field(key), 1, kMaxNpus))
                    : otherwise;
  }

  /// Reads a key that has a count, and then that many indices of layers. The result is sorted.
  [[nodiscard]] std::vector<std::uint32_t> layers(std::string_view key, std::int64_t layers) const {
    if (!has(key)) return {};
    const TextWords& words = values_.at(key);
    if (words.empty() ||
        parse_integer({words.front(), key, where_}, 0, kMaxTextLayers) != std::ssize(words) - 1) {
      throw InputError{
          where_, fmt::format("{} does not list as many layers as it declares", key),
          fmt::format("write the count and then the layers, as in \"{}: 2 0 9\"", key)};
    }
    std::vector<std::uint32_t> indices;
    for (const std::string_view word : std::span{words}.subspan(1)) {
      indices.push_back(
          static_cast<std::uint32_t>(parse_integer({word, key, where_}, 0, layers - 1)));
    }
    std::ranges::sort(indices);
    return indices;
  }

 private:
  Location where_;
  std::map<std::string_view, TextWords> values_;
};

TextLayer parse_text_layer(const TextWords& words, TextType type, const Location& where) {
  const std::size_t columns = type == TextType::customized ? 13 : 12;
  if (words.size() != columns) {
    throw InputError{
        where, fmt::format("the row has {} columns, not {}", words.size(), columns),
        fmt::format("a row has a name without spaces; -1; a time, a collective and its bytes for "
                    "each of forward, input gradient and weight gradient; an update delay{}",
                    type == TextType::customized ? "; the layer's type" : "")};
  }
  const auto step_at = [&](std::size_t column) {
    return TextStep{
        .compute = parse_time_in({words[column], "compute time", where}, 1ns),
        .collective = parse_choice({words[column + 1], "collective", where}, kTextCollectives),
        .size = bytes_in({words[column + 2], "size", where})};
  };
  if (type == TextType::customized)
    type = parse_choice({words[12], "layer type", where}, kLayerTypes);
  return {.name = std::string{words[0]},
          .forward = step_at(2),
          .input = step_at(5),
          .weight = step_at(8),
          .update_delay = parse_time_in({words[11], "update delay", where}, 1ns),
          .type = type};
}

std::vector<TextLayer> parse_text_layers(WordLines& lines, TextType type) {
  lines.next();
  const Location where = lines.where();
  if (lines.size() != 1) {
    throw InputError{where, "the number of layers is missing",
                     "write it alone on the line after the workload's type"};
  }
  const std::int64_t declared =
      parse_integer(lines.field(0, "number of layers"), 1, kMaxTextLayers);
  std::vector<TextLayer> layers;
  std::int64_t rows = 0;
  while (lines.next()) {
    if (++rows <= declared) layers.push_back(parse_text_layer(lines.words(), type, lines.where()));
  }
  if (rows != declared) {
    throw InputError{where, fmt::format("the file declares {} layers and has {}", declared, rows),
                     fmt::format("if it is complete, write {} on this line", rows)};
  }
  return layers;
}

void find_recomputation(TextFile& file, const TextHeader& header) {
  file.recompute_from.resize(file.layers.size());
  std::iota(file.recompute_from.begin(), file.recompute_from.end(), 0U);
  if (file.type != TextType::recomputing_transformer) return;
  const auto checkpoints = header.layers(kCheckpointsKey, std::ssize(file.layers));
  for (const std::uint32_t layer : header.layers(kInitiatorsKey, std::ssize(file.layers))) {
    const auto above = std::ranges::upper_bound(checkpoints, layer);
    if (above == checkpoints.begin()) {
      throw InputError{file.header,
                       fmt::format("layer {} starts a recomputation, but no checkpoint lies at or "
                                   "below it",
                                   layer),
                       "add a checkpoint, such as layer 0"};
    }
    file.recompute_from[layer] = *(above - 1);
  }
}

/// Early AICB files have ASTRA-sim's header, and are told by what makes no sense in ASTRA-sim.
TextDialect dialect_of(const TextFile& file, const TextHeader& header, Warnings& warnings) {
  const auto has_key = [&](std::string_view key) { return header.has(key); };
  if (std::ranges::any_of(std::span{kHeaderKeys}.subspan(4), has_key)) return TextDialect::simai;

  std::string_view sign;
  if (file.type == TextType::micro && file.layers.size() > 1) {
    sign = "it is MICRO with several rows, which all run";
  }
  if (file.type == TextType::recomputing_transformer &&
      header.layers(kCheckpointsKey, std::ssize(file.layers)).empty()) {
    sign = "its type is FWD_IN_BCKWD without checkpoints";
  }
  for (const TextLayer& layer : file.layers) {
    for (const TextStep* step : {&layer.forward, &layer.input, &layer.weight}) {
      const auto& collective = step->collective;
      if (collective && (collective->scope || collective->kind == CollectiveKind::broadcast)) {
        sign = "it has collectives that ASTRA-sim lacks";
      }
    }
  }
  if (sign.empty()) return TextDialect::astra_sim;
  warnings.add(WarningCode::assumed,
               fmt::format("{} is read as AICB's, where an all-gather's size is the gathered total "
                           "and not a shard: {}",
                           file.header.file, sign));
  return TextDialect::early_aicb;
}

/// Refuses the CSV that AICB writes beside each workload for SimAI, under a line or two that name
/// its ranks.
void refuse_aicb_table(std::string_view text, const std::string& path) {
  const std::string start = fold_case(text.substr(0, std::size_t{1} << 16U));
  constexpr std::array kColumns{"comm_type", "comm_group", "msg_size"};
  if (!std::ranges::all_of(kColumns, [&](auto name) { return start.find(name) < start.size(); })) {
    return;
  }
  throw InputError{
      {path},
      "this is AICB's CSV of collectives, which it replays on real GPUs, and has no "
      "compute times or ranks for its groups",
      "write the same job for SimAI with AICB's scripts/megatron_workload_with_aiob.sh, "
      "and give the .txt file"};
}

}  // namespace

TextFile parse_text_workload(std::string_view text, const std::string& path, Warnings& warnings) {
  WordLines lines{text, path};
  lines.next(" \t;:");
  const TextWords first = lines.words();
  if (first.empty()) throw InputError{{path}, "the file is blank", "copy or write it again"};
  const auto is_first = [&](const auto& type) { return same_name(type.name, first.front()); };
  if (std::ranges::none_of(kTextTypes, is_first)) refuse_aicb_table(text, path);
  TextFile file{.header = lines.where()};
  file.type = parse_choice({first.front(), "workload type", file.header}, kTextTypes);
  const TextHeader header{first, file.header, warnings};
  file.layers = parse_text_layers(lines, file.type);

  const bool is_transformer =
      file.type == TextType::transformer || file.type == TextType::recomputing_transformer;
  if (is_transformer || header.has(kModelGroupKey)) {
    file.model_group =
        static_cast<std::uint32_t>(parse_integer(header.field(kModelGroupKey), 1, kMaxNpus));
  }
  if (file.type == TextType::dlrm || file.type == TextType::dlrm_enhanced) {
    const Field field = header.field(kBottomLayerKey);
    file.last_bottom_layer = static_cast<std::uint32_t>(parse_integer(field, 0, kMaxTextLayers));
    if (file.last_bottom_layer + 1 >= file.layers.size()) {
      field.refuse("leaves no top layer", "layers count from 0, and one must follow this one");
    }
  }
  file.ranks = header.count("all_gpus", 0);
  file.expert_group = header.count("ep", header.count(kOlderExpertKey, 1));
  file.stages = header.count("pp", 1);
  file.virtual_stages = header.count("vpp", 1);
  file.micro_batches = header.count("ga", 1);
  file.has_backward_pass = file.type != TextType::micro && file.type != TextType::inference &&
                           !(header.has("mode") && parse_integer(header.field("mode"), 0, 1) == 1);
  if (header.has("pp_comm")) file.stage_message = bytes_in(header.field("pp_comm"));
  if (file.stages > 1 && !is_transformer) {
    header.field("pp").refuse("is above 1", "only the transformer types have pipeline stages");
  }
  find_recomputation(file, header);
  file.dialect = dialect_of(file, header, warnings);
  return file;
}

}  // namespace astra::workloads
