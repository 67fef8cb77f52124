// The keys of a model: how each is read and printed, and its help.

#include <array>
#include <span>
#include <string>
#include <vector>

#include <fmt/core.h>

#include "astra_core/text.hpp"
#include "workloads/transformer/model.hpp"

namespace astra::workloads {

namespace {

constexpr std::uint32_t kMaxWidth = 1U << 20U;
constexpr std::uint32_t kMaxHeads = 4096;
constexpr std::uint32_t kMaxExperts = 1U << 16U;

std::string parse_model_name(const Field& field) { return std::string{field.text}; }
std::string print_model_name(const std::string& name) { return name; }

constexpr auto kFeedForwards = std::to_array<Named<FeedForward>>({
    {"dense", FeedForward::dense},
    {"experts", FeedForward::experts},
    {"none", FeedForward::none},
});

constexpr auto kBiasNames = std::to_array<Named<Biases>>({
    {"none", 0},
    {"all", kAllBiases},
    {"qkv", kQkvBiases},
    {"attention_output", kAttentionOutputBiases},
    {"feed_forward", kFeedForwardBiases},
    {"norms", kNormBiases},
});

/// Calls `visit` with each part of a list whose parts are joined by commas or pluses. What stands
/// in brackets stays together.
void for_each_listed(const Field& field, const auto& visit) {
  std::size_t first = 0;
  int depth = 0;
  for (std::size_t at = 0; at <= field.text.size(); ++at) {
    const char letter = at < field.text.size() ? field.text[at] : ',';
    depth += letter == '(' ? 1 : letter == ')' ? -1 : 0;
    if (depth != 0 || (letter != ',' && letter != '+')) continue;
    const std::string_view part = trim_space(field.text.substr(first, at - first));
    if (!part.empty()) visit(Field{part, field.name, field.where});
    first = at + 1;
  }
  if (depth != 0) field.refuse("has a bracket without its partner", "add the one that is missing");
}

/// Reads a list such as "5 x windowed, full" or "3 x (mamba, none), full".
template <const auto& Table, typename Kind = decltype(Table[0].value)>
std::vector<Kind> parse_layer_list(const Field& field, int depth) {
  constexpr int kDeepest = 8;
  std::vector<Kind> pattern;
  for_each_listed(field, [&](Field part) {
    std::int64_t times = 1;
    const std::size_t sign = part.text.find_first_not_of("0123456789 ");
    if (sign > 0 && sign != std::string_view::npos && part.text.find_first_of("xX*") == sign) {
      times = parse_integer({part.text.substr(0, sign), field.name, field.where}, 1, kMaxLayers);
      part.text = trim_space(part.text.substr(sign + 1));
    }
    const bool is_group =
        depth < kDeepest && part.text.starts_with('(') && part.text.ends_with(')');
    if (is_group) part.text = part.text.substr(1, part.text.size() - 2);
    const std::vector<Kind> once = is_group ? parse_layer_list<Table>(part, depth + 1)
                                            : std::vector{parse_choice(part, Table)};
    for (; times > 0; --times) {
      pattern.insert(pattern.end(), once.begin(), once.end());
      if (pattern.size() <= kMaxLayers) continue;
      field.refuse(fmt::format("goes past {} layers", kMaxLayers),
                   "write one period, which repeats");
    }
  });
  if (pattern.empty()) {
    field.refuse("names no kind of layer",
                 fmt::format("write it like \"3 x {}, {}\"", Table[1].name, Table[0].name));
  }
  return pattern;
}

template <const auto& Table>
std::vector<decltype(Table[0].value)> parse_layer_pattern(const Field& field) {
  if (same_name(field.text, "auto")) return {};
  return parse_layer_list<Table>(field, 0);
}

template <const auto& Table>
std::string print_layer_pattern(const std::vector<decltype(Table[0].value)>& pattern) {
  std::string text;
  for (std::size_t first = 0, end = 0; first < pattern.size(); first = end) {
    while (end < pattern.size() && pattern[end] == pattern[first]) ++end;
    if (first > 0) text += ", ";
    if (end - first > 1) text += fmt::format("{} x ", end - first);
    text += name_of(pattern[first], Table);
  }
  return text.empty() ? "auto" : text;
}

Biases parse_biases(const Field& field) {
  Biases biases = 0;
  for_each_listed(field, [&](const Field& part) { biases |= parse_choice(part, kBiasNames); });
  return biases;
}

std::string print_biases(Biases biases) {
  std::string text{name_of(biases, kBiasNames)};
  if (!text.empty()) return text;
  for (const auto& [name, part] : std::span{kBiasNames}.subspan(2)) {
    if ((biases & part) != 0) text += fmt::format("{}{}", text.empty() ? "" : "+", name);
  }
  return text;
}

}  // namespace

const Section<Model>& model_keys() {
  static const Section<Model> keys{
      {{"name", "The model's name in results"},
       &Model::name,
       codec::kText<parse_model_name, print_model_name>},
      {{"layers", "The number of transformer layers"}, &Model::layers, codec::kCount<kMaxLayers>},
      {{"hidden", "The width of the residual stream"}, &Model::hidden, codec::kCount<kMaxWidth>},
      {{"vocabulary", "The number of distinct tokens"},
       &Model::vocabulary,
       codec::kCount<kMaxSequence>},
      {{"tied_embeddings", "The output layer uses the embedding's weights"},
       &Model::tied_embeddings,
       codec::boolean},
      {{"dropout", "The model is trained with dropout"}, &Model::dropout, codec::boolean},
      {{"prediction_layers",
        "Extra layers for multi-token prediction, each of which predicts one more token"},
       &Model::prediction_layers,
       codec::kCount<16, 0>},
      {{"learned_positions", "Rows of a table of positions that is added to the embedding"},
       &Model::learned_positions,
       codec::kCount<kMaxSequence, 0>},
      {{"biases",
        "The parts that have biases: none, all, or any of qkv+attention_output+feed_forward+norms"},
       &Model::biases,
       codec::kText<parse_biases, print_biases>},
      {{"sandwich_norms", "Each part of a layer has a norm after it, as well as before"},
       &Model::sandwich_norms,
       codec::boolean},
      {{"mixer_pattern",
        "Each layer's mixer, as a list that repeats: full, windowed, chunked, sparse, linear, "
        "mamba, hybrid, none"},
       &Model::mixer_pattern,
       codec::kText<parse_layer_pattern<kMixers>, print_layer_pattern<kMixers>>},
      {{"feed_forward_pattern",
        "Each layer's feed-forward part, as a list that repeats: dense, experts, none"},
       &Model::feed_forward_pattern,
       codec::kText<parse_layer_pattern<kFeedForwards>, print_layer_pattern<kFeedForwards>>},
      {{"heads", "The number of attention heads"}, &Model::heads, codec::kCount<kMaxHeads>},
      {{"kv_heads", "Heads of keys and values; auto is one for each head"},
       &Model::kv_heads,
       codec::kCountOrAuto<kMaxHeads>},
      {{"head_size", "The width of a head; auto is hidden / heads"},
       &Model::head_size,
       codec::kCountOrAuto<kMaxWidth>},
      {{"value_head_size", "The width of a head's values; auto is head_size"},
       &Model::value_head_size,
       codec::kCountOrAuto<kMaxWidth>},
      {{"rotary", "Queries and keys have rotary position embeddings (RoPE)"},
       &Model::rotary,
       codec::boolean},
      {{"qk_norm", "Queries and keys have norms"}, &Model::qk_norm, codec::boolean},
      {{"gated_attention", "A gate multiplies attention's result"},
       &Model::gated_attention,
       codec::boolean},
      {{"window",
        "The most keys that a query sees in a windowed, chunked or sparse layer; 0 for all"},
       &Model::window,
       codec::kCount<kMaxSequence, 0>},
      {{"full_attention_layers",
        "The number of layers that have no window, if there is no mixer_pattern"},
       &Model::full_attention_layers,
       codec::kCount<kMaxLayers, 0>},
      {{"kv_rank", "Latent attention's rank for keys and values; 0 for ordinary attention"},
       &Model::kv_rank,
       codec::kCount<kMaxWidth, 0>},
      {{"query_rank", "Latent attention's rank for queries; 0 leaves them uncompressed"},
       &Model::query_rank,
       codec::kCount<kMaxWidth, 0>},
      {{"position_size", "What latent attention adds to a query's and a key's width for position"},
       &Model::position_size,
       codec::kCount<kMaxWidth, 0>},
      {{"index_heads", "Heads of sparse attention's indexer"},
       &Model::index_heads,
       codec::kCount<kMaxHeads, 0>},
      {{"index_size", "The width of an indexer's head"},
       &Model::index_size,
       codec::kCount<kMaxWidth, 0>},
      {{"state_heads", "Heads of Mamba, or value heads of linear attention"},
       &Model::state_heads,
       codec::kCount<kMaxWidth, 0>},
      {{"state_head_size", "The width of one of the state_heads"},
       &Model::state_head_size,
       codec::kCount<kMaxWidth, 0>},
      {{"state_groups", "Groups of Mamba, or key heads of linear attention"},
       &Model::state_groups,
       codec::kCount<kMaxHeads>},
      {{"state_size", "Mamba's state for each channel, or the width of linear attention's keys"},
       &Model::state_size,
       codec::kCount<kMaxWidth, 0>},
      {{"convolution", "The tokens that the convolution before a state spans; 0 for none"},
       &Model::convolution,
       codec::kCount<1024, 0>},
      {{"step_rank", "The rank of the first Mamba's time step, or of Kimi's linear gates; else 0"},
       &Model::step_rank,
       codec::kCount<kMaxWidth, 0>},
      {{"feed_forward", "The inner width of a dense layer; auto is 4 x hidden"},
       &Model::feed_forward,
       codec::kCountOrAuto<kMaxWidth>},
      {{"gated", "Feed-forward layers have a gate, and so three matrices"},
       &Model::gated,
       codec::boolean},
      {{"experts", "Routed experts in each layer; 0 for a dense model"},
       &Model::experts,
       codec::kCount<kMaxExperts, 0>},
      {{"experts_per_token", "Experts that a token is sent to"},
       &Model::experts_per_token,
       codec::kCount<kMaxExperts>},
      {{"expert_feed_forward", "The inner width of an expert; auto is feed_forward"},
       &Model::expert_feed_forward,
       codec::kCountOrAuto<kMaxWidth>},
      {{"expert_hidden", "The width to which tokens are cut for routed experts; auto is hidden"},
       &Model::expert_hidden,
       codec::kCountOrAuto<kMaxWidth>},
      {{"expert_groups", "Equal groups into which the experts fall"},
       &Model::expert_groups,
       codec::kCount<256>},
      {{"expert_groups_per_token", "The most groups that a token is sent to; auto is all"},
       &Model::expert_groups_per_token,
       codec::kCountOrAuto<256>},
      {{"shared_experts", "Experts that every token uses"},
       &Model::shared_experts,
       codec::kCount<256, 0>},
      {{"shared_feed_forward", "The inner width of a shared expert; auto is expert_feed_forward"},
       &Model::shared_feed_forward,
       codec::kCountOrAuto<kMaxWidth>},
      {{"dense_layers", "Leading layers that have no experts"},
       &Model::dense_layers,
       codec::kCount<kMaxLayers, 0>},
      {{"global_batch", "Sequences in a step, unless the plan gives its own"},
       &Model::global_batch,
       codec::kCount<kMaxBatch>},
      {{"seq_len", "Tokens in a sequence, unless the plan gives its own"},
       &Model::seq_len,
       codec::kCount<kMaxSequence>},
  };
  return keys;
}

}  // namespace astra::workloads
