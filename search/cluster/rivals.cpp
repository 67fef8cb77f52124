#include "search/cluster/rivals.hpp"

#include <algorithm>
#include <cstdint>
#include <functional>

namespace astra::search::design {

using topologies::DimensionSpec;

namespace {

/// What a rival must differ in, from the most telling down.
enum class Difference : std::uint8_t { shape, size, bandwidth };

bool has_one_shape(const simulation::Cluster& one, const simulation::Cluster& other) {
  const std::vector<DimensionSpec>& dimensions = one.network.dimensions;
  const auto is_alike = [&](const DimensionSpec& first, const DimensionSpec& second) {
    const bool is_outermost = &first == &dimensions.back();
    if (first.shape != second.shape || (!is_outermost && first.size != second.size)) return false;
    if (!topologies::has_tiers(first.shape) && first.shape != topologies::Shape::dragonfly)
      return true;
    return first.oversubscription == second.oversubscription &&
           first.upper_oversubscription == second.upper_oversubscription;
  };
  return one.npu.name == other.npu.name &&
         std::ranges::equal(dimensions, other.network.dimensions, is_alike);
}

bool differ(const Candidate& one, const Candidate& other, Difference difference) {
  if (!has_one_shape(one.cluster(), other.cluster())) return true;
  if (difference >= Difference::size && one.npus() != other.npus()) return true;
  return difference == Difference::bandwidth && one.point != other.point &&
         (one.family != other.family || one.bandwidths != other.bandwidths);
}

/// Picks the rivals one by one. Before each, `prepare` is called with the filter that it must pass.
std::vector<const Candidate*> choose_rivals(const Candidates& candidates, const Goal& goal,
                                            const Candidate& winner, std::size_t count,
                                            const std::function<void(const Admits&)>& prepare) {
  std::vector chosen{&winner};
  for (const Difference difference : {Difference::shape, Difference::size, Difference::bandwidth}) {
    const Admits is_new = [&](const Candidate& candidate) {
      return candidate.is_eligible(goal) && !candidate.is_variant &&
             std::ranges::all_of(chosen, [&](const Candidate* other) {
               return differ(candidate, *other, difference);
             });
    };
    while (chosen.size() <= count) {
      prepare(is_new);
      const Candidate* rival = incumbent_of(candidates, goal.measure, is_new);
      if (rival == nullptr) break;
      chosen.push_back(rival);
    }
  }
  chosen.erase(chosen.begin());
  return chosen;
}

}  // namespace

bool seek_rivals(BranchAndBound& searcher, const Candidate& winner, std::size_t count,
                 double work_limit) {
  const double end = searcher.work() + work_limit;
  bool finished = true;
  std::size_t queries = 0;
  choose_rivals(searcher.candidates(), searcher.goal(), winner, count, [&](const Admits& admits) {
    const auto to_come = static_cast<double>(count - std::min(queries++, count - 1));
    finished = searcher.run({.measure = searcher.goal().measure,
                             .admits = admits,
                             .work_limit = (end - searcher.work()) / to_come}) &&
               finished;
  });
  return finished;
}

std::vector<const Candidate*> known_rivals(const Candidates& candidates, const Goal& goal,
                                           const Candidate& winner, std::size_t count) {
  std::vector<const Candidate*> rivals =
      choose_rivals(candidates, goal, winner, count, [](const Admits&) {});
  std::ranges::stable_sort(rivals, {},
                           [&](const Candidate* rival) { return rival->score(goal.measure); });
  return rivals;
}

}  // namespace astra::search::design
