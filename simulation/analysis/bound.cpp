#include "simulation/analysis/bound.hpp"

#include <algorithm>
#include <map>

namespace astra::simulation {
namespace {

/// Where whole messages take equal paths in turn, which link gets how many bytes is not certain.
bool loads_are_certain(const Fabric& fabric) {
  for (std::uint32_t footprint = 0; footprint < fabric.footprint_count(); ++footprint) {
    if (fabric.equal_paths(FootprintId{footprint}) > 1) return false;
  }
  return true;
}

class Bounds {
 public:
  Bounds(const Playback& playback, Traffic& traffic, const backends::BackendTraits& backend)
      : playback_{playback},
        traffic_{traffic},
        shares_links_{backend.shares_links},
        certain_{!backend.forwards && playback.lowered.graph.changes.routes.empty() &&
                 loads_are_certain(playback.lowered.graph.fabric)} {}

  /// The most work that any slot of any rank has. This and the other bounds are in seconds.
  double busiest_slot() {
    // Of ranks with one program, the slowest has the most to do.
    std::map<std::uint32_t, std::uint32_t> slowest;
    const std::vector<RankSetup>& ranks = playback_.played().ranks;
    for (std::uint32_t rank = 0; playback_.in_first_job(rank); ++rank) {
      std::uint32_t& chosen = slowest.try_emplace(ranks[rank].program, rank).first->second;
      if (ranks[rank].slowness > ranks[chosen].slowness) chosen = rank;
    }
    double most = 0;
    for (const auto& [program, rank] : slowest) {
      const TaskGraph& graph = playback_.tasks(rank);
      std::vector<double> work(graph.slot_places.size());
      for (std::uint32_t task = 0; task < graph.tasks.size(); ++task) {
        const std::uint32_t slot = graph.tasks[task].slot;
        if (slot == kNone) continue;
        work[slot] += static_cast<double>(graph.dependencies->runs(task)) *
                      least_time({rank, task}) / graph.slot_places[slot];
        most = std::max(most, work[slot]);
      }
    }
    return std::max(most, longest_collective_);
  }

  double longest_chain(std::uint32_t rank) {
    const Dependencies& dependencies = *playback_.tasks(rank).dependencies;
    std::vector<double> starts(dependencies.waits().size());
    double longest = 0;
    for (const std::uint32_t task : dependencies.order()) {
      double end = starts[task] + least_time({rank, task});
      if (playback_.task({rank, task}).kind == Task::Kind::repeat) {
        const Dependencies::Loop& loop = dependencies.loops()[dependencies.loop_of(task)];
        end += (loop.times - 1) * (end - starts[loop.first]);
      }
      longest = std::max(longest, end);
      for (const std::uint32_t next : dependencies.successors(task)) {
        starts[next] = std::max(starts[next], end);
      }
    }
    return longest;
  }

  /// Zero if there are several jobs, whose bytes are counted together, or if links are not shared.
  [[nodiscard]] double busiest_link() const {
    if (!certain_ || !shares_links_ || playback_.jobs.size() > 1) return 0;
    double most = 0;
    for (const LinkUse& link : playback_.links) most = std::max(most, link.seconds());
    return most;
  }

 private:
  double least_time(TaskId id) {
    const Task& task = playback_.task(id);
    const ExecutionGraph& graph = playback_.played();
    if (task.kind == Task::Kind::compute) {
      return to_seconds(scaled(task.duration, graph.ranks[id.rank].slowness));
    }
    const bool collective = task.kind == Task::Kind::collective;
    if (!certain_ || (!collective && task.kind != Task::Kind::send))
      return to_seconds(task.duration);
    const double seconds = traffic_.of(id).seconds;
    if (!collective || graph.schedule_of(graph.calls_of(id.rank)[task.binding].collective).joint) {
      return seconds;
    }
    // Message by message, this member may be done long before the busiest link is.
    longest_collective_ = std::max(longest_collective_, seconds);
    return 0;
  }

  const Playback& playback_;
  Traffic& traffic_;
  bool shares_links_;
  bool certain_;
  double longest_collective_ = 0;
};

}  // namespace

Time lower_bound(const Playback& playback, Traffic& traffic, backends::Backend backend,
                 std::uint32_t rank) {
  // Summed in floating point, a bound that is met exactly must not come out above the time.
  constexpr double kBelowRounding = 1 - 1e-9;
  Bounds bounds{playback, traffic, backends::traits_of(backend)};
  return from_seconds(kBelowRounding * std::max({bounds.busiest_slot(), bounds.longest_chain(rank),
                                                 bounds.busiest_link()}));
}

}  // namespace astra::simulation
