#include "simulation/reduce.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "simulation/lowering/find_rounds.hpp"
#include "simulation/lowering/gangs.hpp"
#include "simulation/lowering/lockstep.hpp"

namespace astra::simulation {
namespace {

bool may_gain_by_gangs(const ExecutionGraph& graph) {
  double tasks = 0;
  bool speeds_differ = false;
  for (const RankSetup& rank : graph.ranks) {
    tasks += static_cast<double>(graph.programs[rank.program].dependencies->total_runs());
    speeds_differ = speeds_differ || rank.slowness != graph.ranks.front().slowness;
  }
  return speeds_differ && tasks >= kFewestTasksForGangs;
}

Folded fold_slice(const ExecutionGraph& graph, const Slice& slice, bool shares_links) {
  if (std::ranges::adjacent_find(slice.slowness, std::not_equal_to{}) != slice.slowness.end()) {
    return fold_slice_into_gangs(graph, slice, shares_links);
  }
  return std::get<Folded>(fold(graph, shares_links, {}, &slice));
}

}  // namespace

bool times_collectives_alone(const Settings& settings) {
  return settings.shortcuts && !backends::traits_of(settings.backend).shares_links &&
         settings.cluster.network.timed_faults.empty();
}

void add_collective_shortcuts(const Settings& settings, Lowered& lowered) {
  if (!times_collectives_alone(settings)) return;
  add_fixed_rounds(lowered);
  add_lockstep_equivalents(lowered.graph);
}

ReducedRun::ReducedRun(const Settings& settings, const ExecutionGraph& graph, Reduction reduction,
                       const Slice* slice)
    : settings_{settings}, whole_{graph} {
  const bool reduce = reduction != Reduction::none;
  const backends::BackendTraits& traits = backends::traits_of(settings.backend);
  if (slice != nullptr) {
    folded_ = fold_slice(graph, *slice, traits.shares_links);
  } else if (!reduce) {
    not_folded_because_ = "shortcuts are off";
  } else if (played_grain(settings) == Grain::messages) {
    not_folded_because_ = "the grain is messages";
  } else if (!traits.folds) {
    not_folded_because_ = "on this backend, ranks that are alike take different times";
  } else {
    auto folding = fold(graph, traits.shares_links);
    if (auto* folded = std::get_if<Folded>(&folding)) folded_ = std::move(*folded);
    if (reduction == Reduction::all && may_gain_by_gangs(this->graph())) {
      auto gangs = fold_into_gangs(graph, traits.shares_links);
      if (gangs && gangs->graph.ranks.size() < this->graph().ranks.size()) {
        folded_ = std::move(gangs);
      }
    }
    if (!folded_) not_folded_because_ = std::get<std::string_view>(folding);
  }
  if (!reduce || traits.couples_links || traits.whole_messages) return;
  regions_ = Regions{this->graph(), traits.shares_links, [&] {
                       return backends::make_network(settings.backend, this->graph().fabric);
                     }};
}

double ReducedRun::tasks(std::uint32_t rank) const {
  const std::uint32_t group = regions_.group_of(rank);
  const std::int64_t saved = group == kNone ? 0 : regions_.groups()[group].program->tasks_saved;
  return static_cast<double>(graph().program_of(rank).dependencies->total_runs() - saved);
}

ReducedRun::Played ReducedRun::play(PlayOptions options, const OnProgress& progress) const {
  const auto network = backends::make_network(settings_.backend, graph().fabric, graph().changes);
  const auto spare = times_collectives_alone(settings_)
                         ? backends::make_network(settings_.backend, graph().fabric)
                         : nullptr;
  options.spare = spare.get();
  if (options.regions == nullptr) options.regions = &regions_;
  Outcome outcome = astra::play(graph(), *network, options, progress);
  return {.outcome = std::move(outcome),
          .counters = network->counters(),
          .detoured = network->detoured_bytes()};
}

}  // namespace astra::simulation
