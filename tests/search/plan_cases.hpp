#pragma once

#include <initializer_list>
#include <sstream>
#include <string>
#include <vector>

#include "astra_core/random.hpp"
#include "search/parallelism/search.hpp"
#include "simulation/load_job.hpp"
#include "simulation/settings/resolve.hpp"
#include "simulation/simulate.hpp"

// Small models on small clusters, for the tests of the plan search.

namespace astra::simulation::parallelism {

using namespace topologies;
using namespace workloads;

constexpr std::string_view kTinyDense =
    "workload=gpt3-175b model.layers=4 model.hidden=1024 model.feed_forward=4096 model.heads=4 "
    "model.vocabulary=4096 plan.seq_len=512 ";
constexpr std::string_view kTinyExperts =
    "workload=mixtral-8x7b model.layers=3 model.hidden=1024 model.feed_forward=2048 model.heads=4 "
    "model.kv_heads=2 model.experts=4 model.vocabulary=4096 plan.seq_len=512 ";
/// Small overheads. The usual ones of the host and the runtime would hide all else that so small a
/// model does.
constexpr std::string_view kLeanStack =
    "stack.step_overhead=100us stack.launch_time=2us stack.runtime_memory=1MiB "
    "stack.group_memory=1MiB stack.slot_overhead=2us stack.exchange_overhead=2us ";

/// The settings of a model on DGX H100 nodes, from words of the form KEY=VALUE.
inline Settings plan_settings(std::string_view model, const std::string& more) {
  std::vector<Option> options{{"cluster", "dgx-h100"}, {"threads", "1"}};
  std::istringstream words{std::string{model}.append(kLeanStack) + more};
  for (std::string word; words >> word;) options.push_back({"set", word});
  return resolve_settings(options);
}

inline JobResult simulate_with(Settings settings, const Plan& plan) {
  settings.jobs[0].training->plan = plan;
  return simulate(settings).jobs[0];
}

/// Draws one entry of each list, and joins them with spaces.
inline std::string draw_settings(Random& random,
                                 std::initializer_list<std::vector<std::string_view>> lists) {
  std::string drawn;
  for (const auto& list : lists) drawn.append(list[random.below(size32(list))]).append(" ");
  return drawn;
}

/// The first job's problem and space.
struct PosedSearch {
  explicit PosedSearch(const Settings& settings)
      : topology{build_topology(settings.cluster.network, settings.seed)},
        problem{settings, settings.jobs[0], *topology,
                Placer{*topology, settings.seed, settings.npus},
                load_model(settings.jobs[0], nullptr, warnings)},
        space{problem} {}

  /// Every plan of the space that can run.
  [[nodiscard]] std::vector<Choices> plans() const {
    std::vector<Choices> all;
    space.for_each_split([&](Choices split) {
      for (const bool order : space.orders(split)) {
        split.data_outermost = order;
        for (const Recompute recompute : space.recomputations()) {
          split.recompute = recompute;
          for (const Interleaving& way : space.interleavings(split)) {
            split.schedule = way.schedule;
            split.vpp = way.vpp;
            add_shardings(split, all);
          }
        }
      }
    });
    return all;
  }

  /// Adds each way to shard and offload `least`, and then the same with more layers recomputed.
  void add_shardings(const Choices& least, std::vector<Choices>& all) const {
    for (const Zero zero : space.zeros(least)) {
      Choices choices = least;
      choices.zero = zero;
      for (const std::uint32_t size : space.shard_sizes(choices)) {
        choices.shard_size = size;
        for (const Offloads offload : space.offloads(choices)) {
          choices.offload = offload;
          if (space.can_run(choices)) all.push_back(choices);
        }
      }
    }
    Choices plain = least;
    plain.zero = space.zeros(least).front();
    if (const auto more = space.with_more_layers_recomputed(plain)) add_shardings(*more, all);
  }

  Warnings warnings;
  std::shared_ptr<const Topology> topology;
  Problem problem;
  Space space;
};

}  // namespace astra::simulation::parallelism
