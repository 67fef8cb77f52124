#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "collectives/synthesis/timetable.hpp"

namespace astra::collectives::synthesis {

/// The network as the search sees it. Every member can reach every other.
struct LinkModel {
  LinkModel(std::uint32_t member_count, std::vector<TimedLink> all_links);

  /// The model with every link turned round. Each link keeps its number.
  [[nodiscard]] LinkModel reversed() const;
  [[nodiscard]] bool is_uniform() const { return shortest == longest; }

  std::uint32_t members = 0;
  std::vector<TimedLink> links;
  std::vector<std::vector<std::uint32_t>> into;    ///< The links into each member.
  std::vector<std::vector<std::uint32_t>> out_of;  ///< The links out of each member.
  Time shortest{};  ///< The shortest and the longest of the links' durations.
  Time longest{};
  struct Graph;
  std::shared_ptr<const Graph> graph;  ///< The links as a Boost graph, for finding paths.
};

/// A shortest-path tree: the cheapest paths from one member to all.
struct PathTree {
  std::vector<std::int64_t> cost;  ///< The cost of the path to each member.
  /// The last link of each member's path; `kNone` for the source.
  std::vector<std::uint32_t> last_link;
  std::vector<std::uint32_t> order;  ///< The members, each after those on its way.

  /// For each member, how many are reached through it, itself included.
  [[nodiscard]] std::vector<std::uint32_t> reach(const LinkModel& model) const;
};

/// `costs` are by link, and above zero. A `discount` takes that share off the cost so far at each
/// hop, which makes the tree deeper and cheaper as a whole: at 1, Dijkstra's method is Prim's.
[[nodiscard]] PathTree cheapest_paths(const LinkModel& model, std::uint32_t source,
                                      std::span<const std::int64_t> costs, double discount = 0);

/// The time that a lone chunk takes between any two members.
class Distances {
 public:
  Distances(const LinkModel& model, unsigned threads);

  [[nodiscard]] Time between(std::uint32_t from, std::uint32_t to) const {
    return Time{to_[to][from]};
  }
  [[nodiscard]] Time farthest() const { return farthest_; }
  [[nodiscard]] double mean() const { return mean_; }  ///< In picoseconds.

 private:
  std::vector<std::vector<std::int64_t>> to_;
  Time farthest_{};
  double mean_ = 0;
};

/// Each link's duration, as its cost.
[[nodiscard]] std::vector<std::int64_t> durations(const LinkModel& model);

}  // namespace astra::collectives::synthesis
