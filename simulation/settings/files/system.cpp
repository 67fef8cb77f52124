// ASTRA-sim's system file. Versions 2 and 1.0 differ in syntax, and hardly in their keys.

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "astra_core/io/text_input.hpp"
#include "astra_core/io/word_lines.hpp"
#include "astra_core/limits.hpp"
#include "astra_core/text.hpp"
#include "simulation/settings/files/astra_sim.hpp"
#include "simulation/settings/files/read_input.hpp"
#include "simulation/settings/sections/sections.hpp"

namespace astra::simulation {

using collectives::ChunkOrder;
using collectives::Hierarchy;
using collectives::KindPolicy;

namespace {

constexpr auto kSystemKeys = std::to_array<std::string_view>({
    "all-reduce-implementation",
    "all-gather-implementation",
    "reduce-scatter-implementation",
    "all-to-all-implementation",
    "all-reduce-implementation-custom",
    "all-gather-implementation-custom",
    "reduce-scatter-implementation-custom",
    "all-to-all-implementation-custom",
    "per-node-custom-implementation",
    "collective-optimization",
    "preferred-dataset-splits",
    "active-chunks-per-dimension",
    "scheduling-policy",
    "inter-dimension-scheduling",
    "intra-dimension-scheduling",
    "endpoint-delay",
    "local-mem-bw",
    "roofline-enabled",
    "peak-perf",
    "replay-only",
    "trace-enabled",
    "track-local-mem",
    "model-shared-bus",
    "local-reduction-delay",
    // These change no time in ASTRA-sim either, or only beside a key above that gets a warning.
    "local-mem-trace-filename",
    "L",
    "o",
    "g",
    "G",
    "boost-mode",
    "seprate-log",
});

constexpr auto kNamedKinds =
    std::to_array({CollectiveKind::all_reduce, CollectiveKind::all_gather,
                   CollectiveKind::reduce_scatter, CollectiveKind::all_to_all});

constexpr auto kOptimizations = std::to_array<Named<Hierarchy>>({
    {"baseline", Hierarchy::repeat},
    {"localBWAware", Hierarchy::scatter},
});

/// The value says whether the policy is last in, first out.
constexpr auto kSchedulingPolicies =
    std::to_array<Named<bool>>({{"LIFO", true}, {"FIFO", false}, {"EXPLICIT", false}});

struct DimensionOrder {
  bool themis = false;
  std::string_view instead;  ///< What is done in its place, if it is not modelled.
};

constexpr auto kDimensionOrders = std::to_array<Named<DimensionOrder>>({
    {"baseline", {}},
    {"ascending", {}},
    {"themis", {.themis = true}},
    {"offlineGreedy", {.themis = true}},
    {"themisFlex", {.themis = true, .instead = "Themis runs with equal chunks"}},
    {"offlineGreedyFlex", {.themis = true, .instead = "Themis runs with equal chunks"}},
    {"roundRobin", {.instead = "every chunk takes the dimensions in order"}},
});

struct QueueInDimension {
  ChunkOrder order = ChunkOrder::arrival;
  std::string_view instead;  ///< What is done in its place, if it is not modelled.
};

constexpr std::string_view kByArrival = "chunks go first in, first out";
constexpr auto kQueuesInDimension = std::to_array<Named<QueueInDimension>>({
    {"FIFO", {}},
    {"SCF", {ChunkOrder::smallest_first}},
    {"smallestFirst", {ChunkOrder::smallest_first}},
    {"RG", {ChunkOrder::arrival, kByArrival}},
    {"lessRemainingPhaseFirst", {ChunkOrder::arrival, kByArrival}},
});

/// Switches that turn on something that is not modelled, and what is done instead.
constexpr auto kUnmodelledSwitches = std::to_array<Named<std::string_view>>({
    {"model-shared-bus", "endpoint-delay is paid in place of the bus's L, o, g and G"},
    {"trace-enabled", "no log of trace nodes is written"},
    {"track-local-mem", "live tensors are not tracked"},
});

/// Version 1.0 has "key: value" pairs, with any white space between the words.
Value parse_system_text(const std::string& text, const std::string& path) {
  Value map{.kind = Value::Kind::map, .file = std::make_shared<const std::string>(path)};
  bool wants_value = false;
  for (WordLines lines{text, path}; lines.next();) {
    const std::int64_t number = lines.where().line;
    for (std::string_view word : lines.words()) {
      if (wants_value == word.ends_with(':')) {
        throw InputError{{path, number},
                         fmt::format("{} stands where a {} should", excerpt(word),
                                     wants_value ? "value" : "key"),
                         "a system file is a JSON object, or pairs such as \"endpoint-delay: 10\""};
      }
      wants_value = !wants_value;
      if (!wants_value) {
        map.children.back().text = word;
        continue;
      }
      word.remove_suffix(1);
      if (std::ranges::find(map.children, word, &Value::key) != map.children.end()) {
        throw InputError{{path, number}, fmt::format("\"{}\" is given twice", word), "keep one"};
      }
      if (map.children.size() > 1000) {
        throw InputError{{path, number}, "there are over 1,000 keys", "give a system file"};
      }
      map.children.push_back({.kind = Value::Kind::scalar,
                              .key = std::string{word},
                              .file = map.file,
                              .line = number});
    }
  }
  if (wants_value) map.children.back().field().refuse("has no value", "write one after the colon");
  return map;
}

void warn_unmodelled(const Value& value, std::string_view instead, Reading& reading) {
  reading.warnings.add(WarningCode::simplified,
                       fmt::format("{}: {} \"{}\" is not modelled; {}", to_string(value.where()),
                                   value.key, value.text, instead));
}

KindPolicy read_implementation(const Value& list, std::size_t dimensions, Reading& reading) {
  KindPolicy kind;
  const std::vector<Value> names = split_items(list, "_");
  for (Value name : names) {
    if (fold_case(name.text).starts_with("one") && !is_word(name, "one-way-ring")) {
      if (names.size() > 1) name.field().refuse("spans all dimensions", "make it the only entry");
      kind.flat = true;
      name.text.erase(0, 3);
    }
    read_algorithm(kind, name, reading);
  }
  if (!kind.flat && !names.empty() && names.size() < dimensions) {
    reading.warnings.add(
        WarningCode::assumed,
        fmt::format("{}: {} names {} of the {} dimensions; its last entry is used for the rest",
                    to_string(list.where()), list.key, names.size(), dimensions));
  }
  return kind;
}

void read_implementations(const Value& map, Cluster& cluster, Reading& reading) {
  const auto key_of = [](CollectiveKind kind) {
    return fmt::format("{}-implementation", name_of(kind, kCollectiveKinds));
  };
  auto& kinds = cluster.collectives.kinds;
  for (const CollectiveKind kind : kNamedKinds) {
    KindPolicy& policy = kinds[index_of(kind)];
    const Value* list = map.find(key_of(kind));
    policy = list != nullptr
                 ? read_implementation(*list, logical_dimensions(cluster.network), reading)
                 : KindPolicy{};
    // The kinds that the file cannot name follow the all-reduce, which comes first.
    if (kind == CollectiveKind::all_reduce) kinds.fill(KindPolicy{policy});

    const Value* custom = map.find(key_of(kind) + "-custom");
    if (custom == nullptr || custom->items().empty()) continue;
    if (custom->items().size() > 1) {
      throw InputError{custom->where(), fmt::format("{} has several entries", custom->key),
                       "give one prefix: a custom algorithm covers all dimensions"};
    }
    // In ASTRA-sim's files, a path is relative to the working folder.
    policy.custom = custom->items().front()->field().text;
  }
  if (const Value* per_node = map.find("per-node-custom-implementation")) {
    throw InputError{per_node->where(), "per-node-custom-implementation is not modelled",
                     "name one algorithm for a kind, as in all-reduce-implementation-custom"};
  }
}

void read_scheduling(const Value& map, Settings& settings, Reading& reading) {
  collectives::CollectivePolicy& policy = settings.cluster.collectives;
  policy.chunks = 1;
  policy.hierarchy = Hierarchy::repeat;
  if (const Value* value = map.find("preferred-dataset-splits")) {
    policy.chunks = codec::kCount<kMaxChunks>.parse(*value);
  }
  if (const Value* value = map.find("active-chunks-per-dimension")) {
    // More than there can be chunks is a common way to say "all".
    policy.active_chunks = std::min(codec::kCount<INT32_MAX>.parse(*value), kMaxChunks);
  }
  if (const Value* value = map.find("endpoint-delay")) {
    policy.endpoint_delay = parse_time_in(value->field(), 1ns);
  }
  if (const Value* value = map.find("collective-optimization")) {
    policy.hierarchy = parse_choice(value->field(), kOptimizations);
  }
  if (const Value* value = map.find("inter-dimension-scheduling")) {
    const DimensionOrder order = parse_choice(value->field(), kDimensionOrders);
    if (order.themis && policy.hierarchy == Hierarchy::repeat) {
      reading.warnings.add(
          WarningCode::simplified,
          fmt::format("{}: Themis scatters and gathers an all-reduce, so collective-optimization "
                      "is taken as localBWAware",
                      to_string(value->where())));
    }
    if (order.themis) policy.hierarchy = Hierarchy::themis;
    if (!order.instead.empty()) warn_unmodelled(*value, order.instead, reading);
  }
  if (const Value* value = map.find("intra-dimension-scheduling")) {
    const QueueInDimension queue = parse_choice(value->field(), kQueuesInDimension);
    policy.chunk_order = queue.order;
    if (!queue.instead.empty()) warn_unmodelled(*value, queue.instead, reading);
  }
  if (const Value* value = map.find("scheduling-policy")) {
    settings.jobs.front().workload.last_in_first_out =
        parse_choice(value->field(), kSchedulingPolicies);
    if (is_word(*value, "EXPLICIT")) warn_unmodelled(*value, "FIFO is used", reading);
  }
}

bool is_on(const Value& map, std::string_view key) {
  const Value* value = map.find(key);
  return value != nullptr && parse_flag(value->field());
}

void read_compute(const Value& map, Settings& settings) {
  Cluster& cluster = settings.cluster;
  if (const Value* value = map.find("local-mem-bw")) {
    cluster.npu.memory_bandwidth = parse_bandwidth_in(value->field(), 1_GBps);
    cluster.collectives.reduction_bandwidth = cluster.npu.memory_bandwidth;
  }
  if (const Value* value = map.find("peak-perf")) {
    cluster.npu.peak_bf16 = parse_number(value->field()) * 1e12;
  }
  if (is_on(map, "roofline-enabled")) {
    if (cluster.npu.peak_bf16 == 0 || cluster.npu.memory_bandwidth == Bandwidth{}) {
      throw InputError{map.find("roofline-enabled")->where(),
                       "roofline-enabled needs peak-perf and local-mem-bw",
                       "give them in TFLOP/s and GB/s, such as 989 and 3350"};
    }
    settings.jobs.front().timing = Timing::roofline;
  }
  if (is_on(map, "replay-only")) settings.jobs.front().timing = Timing::replay;
}

}  // namespace

void read_astra_sim_system(const std::string& path, Settings& settings, Reading& reading) {
  const std::string text = read_input(path, FileKind::system, reading);
  const bool is_json = looks_like_json(text);
  const Value map = is_json ? parse_json(text, path) : parse_system_text(text, path);
  check_foreign_keys(map, kSystemKeys, reading.warnings);
  // Every key is optional and unknown ones pass, so any other JSON would give a believable time.
  const auto known = std::ranges::find_first_of(map.children, kSystemKeys, same_name, &Value::key);
  if (!map.children.empty() && known == map.children.end()) {
    throw InputError{{path},
                     "none of its keys is a system file's",
                     "check that this is the right file, or leave out --system"};
  }
  read_implementations(map, settings.cluster, reading);
  read_scheduling(map, settings, reading);
  read_compute(map, settings);
  for (const auto& [key, instead] : kUnmodelledSwitches) {
    if (is_on(map, key)) warn_unmodelled(*map.find(key), instead, reading);
  }
  if (const Value* value = map.find("local-reduction-delay")) {
    if (parse_number(value->field()) != 1) {
      warn_unmodelled(*value, "local-mem-bw sets the cost of a reduction", reading);
    }
  }
}

}  // namespace astra::simulation
