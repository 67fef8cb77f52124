#include "simulation/lowering/cohorts.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace astra::simulation {

std::vector<std::vector<std::uint32_t>> find_cohorts(const workloads::Workload& workload) {
  std::map<std::pair<std::size_t, Rank>, std::vector<std::uint32_t>> alike;
  for (std::uint32_t group = 0; group < workload.groups.size(); ++group) {
    const std::vector<Rank>& ranks = workload.groups[group].ranks;
    if (ranks.size() > 1) alike[{ranks.size(), ranks[1] - ranks[0]}].push_back(group);
  }
  std::vector<std::vector<std::uint32_t>> cohorts;
  std::vector<std::uint32_t> last_cohort(workload.ranks.size(), kNone);  // By rank.
  for (auto& [likeness, groups] : alike) {
    while (!groups.empty()) {
      const std::uint32_t number = size32(cohorts);
      std::vector<std::uint32_t>& cohort = cohorts.emplace_back();
      std::vector<std::uint32_t> overlapping;
      for (const std::uint32_t group : groups) {
        const std::vector<Rank>& ranks = workload.groups[group].ranks;
        if (std::ranges::any_of(ranks, [&](Rank rank) { return last_cohort[rank] == number; })) {
          overlapping.push_back(group);
          continue;
        }
        for (const Rank rank : ranks) last_cohort[rank] = number;
        cohort.push_back(group);
      }
      groups = std::move(overlapping);
    }
  }
  return cohorts;
}

}  // namespace astra::simulation
