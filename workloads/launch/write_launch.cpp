#include "workloads/launch/write_launch.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "workloads/launch/writers.hpp"
#include "workloads/transformer/generate.hpp"
#include "workloads/transformer/layer_patterns.hpp"
#include "workloads/transformer/planning/rules.hpp"

namespace astra::workloads {
namespace {

/// Tells which differences between two jobs matter, by generating their steps.
class StepComparison {
 public:
  StepComparison(const Model& model, const Plan& plan, const Npu& npu)
      : npu_{npu}, ranks_{plan.ranks()}, step_{generate_step(model, plan, npu)} {}

  [[nodiscard]] bool is_same(const Model& model, const Plan& request) const {
    try {
      check_model(model, {});
      check_plan(model, request, ranks_);
      const Workload other = generate_step(model, complete_plan(model, request, ranks_), npu_);
      return std::ranges::equal(step_.programs, other.programs,
                                [](const auto& one, const auto& two) { return *one == *two; });
    } catch (const InputError&) {
      return false;
    }
  }

 private:
  const Npu& npu_;
  std::uint32_t ranks_;
  Workload step_;
};

/// Lists the keys that `read` must take from `wanted` for `is_same` to hold.
template <typename T>
void list_unsaid(const Section<T>& keys, std::string_view prefix, const T& wanted, const T& read,
                 const auto& is_same, std::vector<std::string>& unsaid) {
  if (is_same(read)) return;
  T needed = wanted;
  for (std::size_t row = 0; row < keys.keys().size(); ++row) {
    const Value value = keys.write(wanted, row);
    const Value other = keys.write(read, row);
    if (value.text == other.text) continue;
    if (other.kind != Value::Kind::null) {
      T tried = needed;
      Reading reading;
      keys.apply(tried, {row, other}, reading);
      if (is_same(tried)) {
        needed = std::move(tried);
        continue;
      }
    }
    unsaid.push_back(fmt::format("{}{}={}", prefix, keys.keys()[row].name, value.text));
  }
}

void make_each_part_a_layer(Model& model, std::vector<std::uint32_t>& chunks) {
  std::vector<LayerKind> parts;
  std::uint32_t layer = 0;
  for (std::uint32_t& count : chunks) {
    const std::uint32_t before = size32(parts);
    for (const std::uint32_t end = layer + count; layer < end; ++layer) {
      const auto [mixer, feed_forward] = model.layer_kind(layer);
      if (mixer != Mixer::none) parts.push_back({mixer, FeedForward::none});
      if (feed_forward != FeedForward::none) parts.push_back({Mixer::none, feed_forward});
    }
    count = size32(parts) - before;
  }
  set_layers(model, parts);
}

}  // namespace

Plan plan_of_launch(const Launch& launch, Plan plan) {
  for (const Value* map : {&launch.job, &launch.choices}) {
    for (const Value& setting : map->children) {
      const std::string_view key = std::string_view{setting.key}.substr(setting.key.find('.') + 1);
      if (setting.key.starts_with("plan.")) set_key(plan, plan_keys(), key, setting.field());
      if (setting.key.starts_with("stack."))
        set_key(plan.stack, stack_keys(), key, setting.field());
    }
  }
  return plan;
}

bool has_same_shape(Model first, const Model& second) {
  first.name = second.name;
  first.global_batch = second.global_batch;
  first.seq_len = second.seq_len;
  return first == second;
}

bool can_write_launch(const Stack& stack) {
  return stack.framework == Framework::megatron || stack.framework == Framework::torchtitan;
}

std::optional<WrittenLaunch> write_launch(Model model, const Plan& plan,
                                          std::vector<std::uint32_t> layers, const Npu& npu,
                                          const std::string& workload) {
  if (!can_write_launch(plan.stack)) return std::nullopt;
  const bool is_megatron = plan.stack.framework == Framework::megatron;
  if (is_megatron && needs_hybrid_pattern(model)) make_each_part_a_layer(model, layers);
  const LaunchFormat format =
      is_megatron ? LaunchFormat::megatron_arguments : LaunchFormat::torchtitan;
  const std::optional<LaunchText> origin = find_launch(workload);
  const LaunchToWrite job{model, plan, layers,
                          origin && origin->format == format ? &*origin : nullptr};
  WrittenLaunch written = is_megatron ? write_megatron(job) : write_torchtitan(job);

  Warnings ignored;
  const Launch back =
      parse_launch({format, written.text, written.framework}, plan.ranks(), ignored);
  written.stack = back.stack;
  Plan wanted = plan;
  wanted.chunk_layers = layers;
  wanted.first_chunk_layers = wanted.last_chunk_layers = kNone;
  // The members that have no key come from the cluster, and are the same when the text is read.
  Plan read = plan_of_launch(back, {.dp = plan.dp,
                                    .stack = plan.stack,
                                    .fast_domain = plan.fast_domain,
                                    .expert_node_ranks = plan.expert_node_ranks});
  read = complete_plan(back.model, read, plan.ranks());
  if (read.chunk_layers.empty()) read.chunk_layers = wanted.chunk_layers;
  const StepComparison step{model, wanted, npu};
  list_unsaid(
      model_keys(), "model.", model, back.model,
      [&](const Model& other) { return step.is_same(other, wanted); }, written.unsaid);
  list_unsaid(
      plan_keys(), "plan.", wanted, read,
      [&](const Plan& other) { return step.is_same(model, other); }, written.unsaid);
  return written;
}

}  // namespace astra::workloads
