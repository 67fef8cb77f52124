#include "workloads/transformer/model.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "astra_core/text.hpp"

namespace astra::workloads {
namespace {

constexpr std::uint32_t kMaxWidth = 1U << 20U;
constexpr std::uint32_t kMaxHeads = 4096;
constexpr std::uint32_t kMaxExperts = 1U << 16U;

std::string parse_model_name(const Field& field) { return std::string{field.text}; }
std::string print_model_name(const std::string& name) { return name; }

constexpr auto kMixers = std::to_array<Named<Mixer>>({
    {"full", Mixer::full},
    {"windowed", Mixer::windowed},
    {"chunked", Mixer::chunked},
    {"sparse", Mixer::sparse},
    {"linear", Mixer::linear},
    {"mamba", Mixer::mamba},
    {"hybrid", Mixer::hybrid},
    {"none", Mixer::none},
});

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

/// "5 x windowed, full", or "3 x (mamba, none), full".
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

bool uses_window(Mixer mixer) {
  return mixer == Mixer::windowed || mixer == Mixer::chunked || mixer == Mixer::sparse;
}

void check_mixers(const Model& model, const Location& where) {
  const auto require = [&](Mixer mixer, std::string_view key, std::uint32_t value) {
    if (value > 0 || std::ranges::count(model.mixer_pattern, mixer) == 0) return;
    throw InputError{
        where, fmt::format("the model has {} layers, and no \"{}\"", name_of(mixer, kMixers), key),
        fmt::format("give {}, or change mixer_pattern", key)};
  };
  for (const Mixer mixer : {Mixer::linear, Mixer::mamba, Mixer::hybrid}) {
    require(mixer, "state_heads", model.state_heads);
    require(mixer, "state_head_size", model.state_head_size);
    require(mixer, "state_size", model.state_size);
  }
  require(Mixer::sparse, "index_heads", model.index_heads);
  require(Mixer::sparse, "index_size", model.index_size);
  if (model.state_heads % model.state_groups != 0) {
    throw InputError{where,
                     fmt::format("{} state heads do not divide among {} groups", model.state_heads,
                                 model.state_groups),
                     "state_groups must be a divisor of state_heads"};
  }
  if (model.mixer_pattern.empty()) return;
  if (model.window > 0 && std::ranges::none_of(model.mixer_pattern, uses_window)) {
    throw InputError{where, "the model has a window, and no layer in mixer_pattern that uses it",
                     "name windowed, chunked or sparse layers there, or set window to 0"};
  }
  if (model.full_attention_layers > 0) {
    throw InputError{where,
                     "full_attention_layers and mixer_pattern both say which layers are full",
                     "set the first to 0, or the second to auto"};
  }
}

void check_expert_groups(const Model& model, const Location& where) {
  if (model.experts % model.expert_groups != 0) {
    throw InputError{
        where,
        fmt::format("{} experts do not divide into {} groups", model.experts, model.expert_groups),
        "expert_groups must be a divisor of experts"};
  }
  if (model.expert_groups_per_token > model.expert_groups) {
    throw InputError{where,
                     fmt::format("a token cannot be sent to {} of {} groups of experts",
                                 model.expert_groups_per_token, model.expert_groups),
                     "give expert_groups, or lower expert_groups_per_token"};
  }
  const std::uint32_t allowed =
      model.expert_groups_per_token * (model.experts / model.expert_groups);
  if (allowed > 0 && allowed < model.experts_per_token) {
    throw InputError{where,
                     fmt::format("a token cannot find {} experts among the {} of its groups",
                                 model.experts_per_token, allowed),
                     "raise expert_groups_per_token, or set it to auto"};
  }
}

}  // namespace

LayerKind Model::layer_kind(std::uint32_t layer) const {
  layer = std::min(layer, layers - 1);
  LayerKind kind{Mixer::windowed, FeedForward::experts};
  if (!mixer_pattern.empty()) {
    kind.mixer = mixer_pattern[layer % mixer_pattern.size()];
  } else if ((layer + 1) * full_attention_layers / layers >
             layer * full_attention_layers / layers) {
    kind.mixer = Mixer::full;  // They are spread evenly, and end with the last layer.
  }
  if (window == 0 && uses_window(kind.mixer)) kind.mixer = Mixer::full;
  if (!feed_forward_pattern.empty()) {
    kind.feed_forward = feed_forward_pattern[layer % feed_forward_pattern.size()];
  }
  if (kind.feed_forward == FeedForward::experts && (experts == 0 || layer < dense_layers)) {
    kind.feed_forward = FeedForward::dense;
  }
  return kind;
}

std::uint32_t Model::expert_layers() const {
  if (experts == 0) return 0;
  if (feed_forward_pattern.empty()) return layers - dense_layers;
  std::uint32_t count = 0;
  for (std::uint32_t layer = dense_layers; layer < layers; ++layer) {
    if (feed_forward_pattern[layer % feed_forward_pattern.size()] == FeedForward::experts) ++count;
  }
  return count;
}

const Section<Model>& model_keys() {
  static const Section<Model> keys{
      {{"name", "The name, for people"},
       &Model::name,
       codec::kText<parse_model_name, print_model_name>},
      {{"layers", "Transformer layers"}, &Model::layers, codec::kCount<kMaxLayers>},
      {{"hidden", "The width of the residual stream"}, &Model::hidden, codec::kCount<kMaxWidth>},
      {{"vocabulary", "Distinct tokens"}, &Model::vocabulary, codec::kCount<kMaxSequence>},
      {{"tied_embeddings", "The output layer uses the embedding's weights"},
       &Model::tied_embeddings,
       codec::boolean},
      {{"dropout", "It is trained with dropout"}, &Model::dropout, codec::boolean},
      {{"prediction_layers", "Extra layers that each predict one more token"},
       &Model::prediction_layers,
       codec::kCount<16, 0>},
      {{"learned_positions", "Rows of a table of positions that is added to the embedding"},
       &Model::learned_positions,
       codec::kCount<kMaxSequence, 0>},
      {{"biases", "none, all, or any of qkv+attention_output+feed_forward+norms"},
       &Model::biases,
       codec::kText<parse_biases, print_biases>},
      {{"sandwich_norms", "Each part of a layer has a norm after it, as well as before"},
       &Model::sandwich_norms,
       codec::boolean},
      {{"mixer_pattern",
        "Repeats over the layers: full, windowed, chunked, sparse, linear, mamba, hybrid, none"},
       &Model::mixer_pattern,
       codec::kText<parse_layer_pattern<kMixers>, print_layer_pattern<kMixers>>},
      {{"feed_forward_pattern", "Repeats over the layers: dense, experts, none"},
       &Model::feed_forward_pattern,
       codec::kText<parse_layer_pattern<kFeedForwards>, print_layer_pattern<kFeedForwards>>},
      {{"heads", "Attention heads"}, &Model::heads, codec::kCount<kMaxHeads>},
      {{"kv_heads", "Heads of keys and values; auto is one for each head"},
       &Model::kv_heads,
       codec::kCountOrAuto<kMaxHeads>},
      {{"head_size", "The width of a head; auto is hidden / heads"},
       &Model::head_size,
       codec::kCountOrAuto<kMaxWidth>},
      {{"value_head_size", "The width of a head's values; auto is head_size"},
       &Model::value_head_size,
       codec::kCountOrAuto<kMaxWidth>},
      {{"rotary", "Positions rotate queries and keys"}, &Model::rotary, codec::boolean},
      {{"qk_norm", "Queries and keys have norms"}, &Model::qk_norm, codec::boolean},
      {{"gated_attention", "A gate multiplies attention's result"},
       &Model::gated_attention,
       codec::boolean},
      {{"window",
        "The most keys that a query sees in a windowed, chunked or sparse layer; 0 for all"},
       &Model::window,
       codec::kCount<kMaxSequence, 0>},
      {{"full_attention_layers", "Without a mixer_pattern, layers that have no window"},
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
      {{"state_head_size", "The width of one"},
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
      {{"experts", "Routed experts a layer; 0 for a dense model"},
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
      {{"global_batch", "Sequences a step, unless the plan says"},
       &Model::global_batch,
       codec::kCount<kMaxBatch>},
      {{"seq_len", "Tokens a sequence, unless the plan says"},
       &Model::seq_len,
       codec::kCount<kMaxSequence>},
  };
  return keys;
}

void check_model(const Model& model, const Location& where) {
  for (const auto& [key, value] : {std::pair{"layers", model.layers},
                                   {"hidden", model.hidden},
                                   {"heads", model.heads},
                                   {"vocabulary", model.vocabulary}}) {
    if (value == 0) {
      throw InputError{where, fmt::format("the model does not give \"{}\"", key),
                       fmt::format("a model needs layers, hidden, heads and vocabulary; --set "
                                   "model.{}=N gives this one",
                                   key)};
    }
  }
  if (model.head_size == 0 && model.hidden % model.heads != 0) {
    throw InputError{
        where,
        fmt::format("a hidden size of {} does not divide into {} heads", model.hidden, model.heads),
        "give head_size, or change hidden or heads"};
  }
  if (model.heads % model.kv_head_count() != 0) {
    throw InputError{
        where, fmt::format("{} heads do not divide among {} KV heads", model.heads, model.kv_heads),
        "kv_heads must be a divisor of heads"};
  }
  if (!model.latent() && model.query_rank + model.position_size > 0) {
    throw InputError{where, "query_rank and position_size belong to latent attention",
                     "give kv_rank too, or set them to 0"};
  }
  check_mixers(model, where);
  for (std::uint32_t layer = 0; layer < model.layers; ++layer) {
    if (model.layer_kind(layer) != LayerKind{Mixer::none, FeedForward::none}) continue;
    throw InputError{where, fmt::format("layer {} has neither a mixer nor a feed-forward", layer),
                     "change mixer_pattern or feed_forward_pattern"};
  }
  if (model.experts == 0) return;
  if (model.shared_feed_forward > 0 && model.shared_experts == 0) {
    throw InputError{where, "shared_feed_forward is given, and the model has no shared expert",
                     "give shared_experts too, or set shared_feed_forward to auto"};
  }
  if (model.experts_per_token > model.experts) {
    throw InputError{where,
                     fmt::format("a token cannot be sent to {} of {} experts",
                                 model.experts_per_token, model.experts),
                     "lower experts_per_token, or set experts to 0 for a dense model"};
  }
  if (model.dense_layers > model.layers) {
    throw InputError{where,
                     fmt::format("a model of {} layers cannot start with {} dense ones",
                                 model.layers, model.dense_layers),
                     "lower dense_layers"};
  }
  check_expert_groups(model, where);
}

}  // namespace astra::workloads
