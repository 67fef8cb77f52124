#include "topologies/routing/path_finder.hpp"

#include <algorithm>
#include <functional>
#include <utility>

namespace astra::topologies {

void PathFinder::Wave::restart(std::uint32_t origin) {
  for (const std::uint32_t vertex : found) marks[vertex] = {};
  found.assign(1, origin);
  marks[origin].level = 0;
  front = 0;
}

inline void PathFinder::Wave::reach(std::uint32_t vertex, std::uint32_t level, std::uint32_t arc) {
  Mark& mark = marks[vertex];
  if (mark.level < level) return;
  if (mark.level == kNone) found.push_back(vertex);
  mark.level = level;
  earlier_arc[arc] = std::exchange(mark.last_arc, arc);
}

void PathFinder::Wave::advance(const auto& neighbours_of) {
  const std::uint32_t level = marks[found[front]].level + 1;
  for (const std::size_t end = found.size(); front < end; ++front) {
    for (const auto [vertex, arc] : neighbours_of(found[front])) reach(vertex, level, arc);
  }
}

std::size_t PathFinder::Wave::arcs_ahead(const auto& neighbours_of) const {
  std::size_t arcs = 0;
  for (const std::uint32_t vertex : std::span{found}.subspan(front)) {
    arcs += neighbours_of(vertex).size();
  }
  return arcs;
}

PathFinder::PathFinder(const ArcGraph& graph)
    : graph_{graph},
      junctions_(graph.vertex_count()),
      is_on_path_(graph.vertex_count()),
      inflows_(graph.vertex_count()) {
  for (Wave* wave : {&from_src_, &to_dst_}) {
    wave->marks.resize(graph.vertex_count());
    wave->earlier_arc.resize(graph.arcs().size());
  }
}

void PathFinder::find(std::uint32_t src, std::uint32_t dst) {
  if (std::exchange(dst_, dst) != dst) {
    is_complete_ = false;
    arcs_searched_ = 0;
  }
  if (is_complete_) return;
  if (arcs_searched_ > graph_.arcs().size() / 2) {
    find_all(dst);
    return;
  }
  meet(src, dst);
  on_paths_.assign(1, src);
  for (std::size_t index = 0; index < on_paths_.size(); ++index) {
    for (std::uint32_t arc = to_dst_.marks[on_paths_[index]].last_arc; arc != kNone;
         arc = to_dst_.earlier_arc[arc]) {
      const std::uint32_t next = graph_.arcs()[arc].dst;
      if (!is_on_path_[next]) on_paths_.push_back(next);
      is_on_path_[next] = true;
    }
  }
  for (const std::uint32_t vertex : on_paths_) is_on_path_[vertex] = false;
  std::ranges::reverse(on_paths_);
  settle_in_order(on_paths_);
}

std::span<const std::uint32_t> PathFinder::find_all(std::uint32_t dst) {
  dst_ = dst;
  is_complete_ = true;
  to_dst_.restart(dst);
  while (to_dst_.front < to_dst_.found.size()) {
    to_dst_.advance([&](std::uint32_t vertex) { return graph_.predecessors(vertex); });
  }
  settle_in_order(to_dst_.found);
  return to_dst_.found;
}

// Advances the cheaper wave until the two touch. The destination's wave then goes on to `src`,
// along the arcs by which the other came.
void PathFinder::meet(std::uint32_t src, std::uint32_t dst) {
  const auto successors = [&](std::uint32_t vertex) { return graph_.successors(vertex); };
  const auto predecessors = [&](std::uint32_t vertex) { return graph_.predecessors(vertex); };
  const auto has_touched = [](const Wave& wave, const Wave& other) {
    return std::ranges::any_of(
        std::span{wave.found}.subspan(wave.front),
        [&](std::uint32_t vertex) { return other.marks[vertex].level != kNone; });
  };
  from_src_.restart(src);
  to_dst_.restart(dst);
  std::size_t forward = from_src_.arcs_ahead(successors);
  std::size_t backward = to_dst_.arcs_ahead(predecessors);
  for (bool touched = false; !touched;) {
    arcs_searched_ += std::min(forward, backward);
    if (forward < backward) {
      from_src_.advance(successors);
      touched = has_touched(from_src_, to_dst_);
      if (!touched) forward = from_src_.arcs_ahead(successors);
    } else {
      to_dst_.advance(predecessors);
      touched = has_touched(to_dst_, from_src_);
      if (!touched) backward = to_dst_.arcs_ahead(predecessors);
    }
  }
  for (std::size_t index = to_dst_.front; index < to_dst_.found.size(); ++index) {
    const std::uint32_t vertex = to_dst_.found[index];
    for (std::uint32_t arc = from_src_.marks[vertex].last_arc; arc != kNone;
         arc = from_src_.earlier_arc[arc]) {
      to_dst_.reach(graph_.arcs()[arc].src, to_dst_.marks[vertex].level + 1, arc);
    }
  }
}

void PathFinder::settle_in_order(std::span<const std::uint32_t> vertices) {
  steps_.clear();
  junctions_[dst_] = {.links = 0, .meeting = dst_};
  for (const std::uint32_t vertex : vertices.subspan(1)) settle(vertex);
}

inline void PathFinder::settle(std::uint32_t vertex) {
  const Wave::Mark mark = to_dst_.marks[vertex];
  Junction junction{.links = mark.level, .outside = kNone, .first_step = size32(steps_)};
  for (std::uint32_t id = mark.last_arc; id != kNone; id = to_dst_.earlier_arc[id]) {
    const ArcGraph::Arc& arc = graph_.arcs()[id];
    const Junction& next = junctions_[arc.dst];
    const std::uint32_t outside = next.outside + (arc.is_scale_up ? 0 : 1);
    if (outside > junction.outside) continue;
    if (outside < junction.outside) {
      steps_.resize(junction.first_step);
      junction.outside = outside;
      junction.latency = {};
    }
    steps_.push_back({id, arc.dst, arc.capacity});
    junction.latency = std::max(junction.latency, checked_sum(arc.latency, next.latency));
  }
  const std::span steps = std::span{steps_}.subspan(junction.first_step);
  junction.step_count = size32(steps);
  if (steps.size() == 1) {
    junction.meeting = steps.front().to;
    junction.capacity = std::exchange(steps.front().share, 1);
  } else {
    // The order of a search must not show in a route.
    std::ranges::sort(steps, {}, &Step::arc);
    narrow_branches(junction, steps);
    for (const Step& step : steps) junction.capacity += step.share;
    for (Step& step : steps) step.share /= junction.capacity;
  }
  junctions_[vertex] = junction;
}

// Each step's share comes as its link's capacity. Follows the branches from meeting to meeting,
// furthest first, until they are one. Those that have joined are cut alike to what lies ahead.
void PathFinder::narrow_branches(Junction& junction, std::span<Step> steps) {
  branch_ends_.clear();
  for (const Step& step : steps) branch_ends_.push_back(step.to);
  while (std::ranges::adjacent_find(branch_ends_, std::not_equal_to{}) != branch_ends_.end()) {
    std::uint32_t furthest = 0;
    for (std::size_t branch = 0; branch < steps.size(); ++branch) {
      furthest = std::max(furthest, junctions_[branch_ends_[branch]].links);
      inflows_[branch_ends_[branch]] = 0;
    }
    for (std::size_t branch = 0; branch < steps.size(); ++branch) {
      inflows_[branch_ends_[branch]] += steps[branch].share;
    }
    for (std::size_t branch = 0; branch < steps.size(); ++branch) {
      std::uint32_t& end = branch_ends_[branch];
      const Junction& ahead = junctions_[end];
      if (ahead.links != furthest) continue;
      if (inflows_[end] > ahead.capacity) {
        steps[branch].share = steps[branch].share / inflows_[end] * ahead.capacity;
      }
      end = ahead.meeting;
    }
  }
  junction.meeting = branch_ends_.front();
}

}  // namespace astra::topologies
