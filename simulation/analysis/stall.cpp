#include "simulation/analysis/stall.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "workloads/census.hpp"

namespace astra::simulation {
namespace {

/// One job's view of the engine's ranks.
struct StalledJob {
  const workloads::Workload& workload;
  std::uint32_t first_rank;

  [[nodiscard]] const workloads::RankBinding& binding(TaskId id) const {
    return workload.ranks[id.rank - first_rank];
  }
  [[nodiscard]] const workloads::Program& program(TaskId id) const {
    return *workload.programs[binding(id).program];
  }
  [[nodiscard]] const workloads::Operation& op(TaskId id) const { return program(id).ops[id.task]; }
  [[nodiscard]] const workloads::Group& group(TaskId id) const {
    return workload.groups[binding(id).groups[op(id).partner]];
  }

  [[nodiscard]] std::string describe(TaskId id) const {
    const workloads::Operation& what = op(id);
    const std::string& name = program(id).names[what.name];
    if (what.kind != workloads::OpKind::collective) {
      return fmt::format("\"{}\" ({})", name, name_of(what.kind, workloads::kOpKinds));
    }
    return fmt::format("\"{}\" ({} of {} on group {})", name,
                       name_of(what.collective, kCollectiveKinds), format_size(what.size),
                       group(id).name);
  }

  [[nodiscard]] Rank awaited(const Stall& stall) const {
    return stall.absent_group_rank == kNone ? binding(stall.id).peers[op(stall.id).partner].rank
                                            : group(stall.id).ranks[stall.absent_group_rank];
  }
};

StalledJob job_of(std::span<const PlacedJob> jobs, std::uint32_t rank) {
  std::uint32_t first = 0;
  for (; rank >= first + jobs[0].npus.size(); jobs = jobs.subspan(1)) first += size32(jobs[0].npus);
  return {*jobs[0].workload, first};
}

/// Follows the waits from rank to rank until they circle.
std::string chain_of_waits(const StalledJob& job, const std::vector<Stall>& stalls) {
  constexpr std::size_t kMostShown = 6;
  std::set<std::uint32_t> seen;
  std::string text;
  for (auto stall = stalls.begin();
       stall != stalls.end() && seen.size() < kMostShown && seen.insert(stall->id.rank).second;) {
    const Rank awaited = job.awaited(*stall);
    text += fmt::format("\n  rank {} waits in {} for rank {}", stall->id.rank - job.first_rank,
                        job.describe(stall->id), awaited);
    stall = std::ranges::find(stalls, job.first_rank + awaited,
                              [](const Stall& other) { return other.id.rank; });
  }
  return text;
}

}  // namespace

void report_stall(std::span<const PlacedJob> jobs, const Outcome& outcome) {
  const StalledJob job = job_of(
      jobs, outcome.disagreement ? outcome.disagreement->first.rank : outcome.stalls[0].id.rank);
  workloads::check_matching(job.workload);

  constexpr std::string_view kOrder =
      "add dependencies so that all ranks start their collectives in one order";
  if (outcome.disagreement) {
    const auto [first, second] = *outcome.disagreement;
    throw OrderError{
        {job.workload.source},
        fmt::format("rank {} starts {} where rank {} starts {}", first.rank - job.first_rank,
                    job.describe(first), second.rank - job.first_rank, job.describe(second)),
        kOrder};
  }
  throw OrderError{{job.workload.source},
                   "the run stalls, with communication streams held by waiting collectives:" +
                       chain_of_waits(job, outcome.stalls),
                   fmt::format("{}, or allow more streams with --streams", kOrder)};
}

}  // namespace astra::simulation
