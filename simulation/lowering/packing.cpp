#include "simulation/lowering/packing.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <set>

#include "workloads/transformer/step/rank_layout.hpp"

namespace astra::simulation {

using workloads::Partner;

namespace {

/// Whether the domains can take the ranks in runs of this length. The last run may be shorter.
bool has_room(const DomainsByFree& room, std::uint32_t ranks, std::uint32_t run) {
  std::uint32_t runs = 0;
  std::uint32_t most_left = 0;
  for (const auto& [free, domains] : room) {
    runs += free / run * domains;
    most_left = std::max(most_left, free % run);
  }
  return runs > ranks / run || (runs == ranks / run && most_left >= ranks % run);
}

/// The longest run that gives every domain an equal part of each group, and needs no more domains
/// than the job is due; or 0. Spare domains have no say in it, so that they do not move the job.
std::uint32_t even_run(const GroupSpans& spans, std::uint32_t block, std::uint32_t domain) {
  if (spans.all.empty() || spans.ranks <= domain) return 0;
  const std::uint32_t due = domains_for(spans.ranks, domain);
  for (std::uint32_t run = domain / block * block; run * due >= spans.ranks; run -= block) {
    const auto nests = [&](std::uint32_t span) { return span % run == 0 || run % span == 0; };
    if (spans.ranks % run == 0 && std::ranges::all_of(spans.all, nests)) return run;
  }
  return 0;
}

}  // namespace

std::uint32_t GroupSpans::block(std::uint32_t most) const {
  std::uint32_t block = 1;
  for (const std::uint64_t span : tight) {
    const std::uint64_t both = std::lcm(std::uint64_t{block}, span);
    if (both <= most) block = static_cast<std::uint32_t>(both);
  }
  return block;
}

GroupSpans spans_of(const workloads::Plan& plan) {
  const workloads::RankLayout layout{plan};
  GroupSpans spans{.ranks = plan.ranks()};
  for (const Partner group : kTightGroups) spans.tight.push_back(layout.span(group));
  std::ranges::sort(spans.tight);
  spans.all = spans.tight;
  spans.all.push_back(layout.span_of_replicas(Partner::data_group));
  spans.all.push_back(layout.span_of_replicas(Partner::expert_data_group));
  if (plan.pp > 1)
    spans.all.insert(spans.all.end(), {layout.stage_run(), layout.stage_run() * plan.pp});
  return spans;
}

GroupSpans spans_of(const workloads::Workload& workload) {
  std::set<std::uint32_t> found;
  for (const workloads::Group& group : workload.groups) {
    if (group.follows_dimensions || group.ranks.size() < 2) continue;
    const auto [first, last] = std::ranges::minmax(group.ranks);
    const std::uint32_t span = (last - first) / (size32(group.ranks) - 1) * size32(group.ranks);
    if (span > 0 && first / span == last / span) found.insert(span);
  }
  return {size32(workload.ranks), {found.begin(), found.end()}, {found.begin(), found.end()}};
}

std::uint32_t domains_for(std::uint32_t npus, std::uint32_t domain) {
  if (npus % domain == 0) return npus / domain;
  return std::max((npus / domain) + 1, npus / std::bit_floor(domain));
}

std::uint32_t choose_run(const GroupSpans& spans, std::uint32_t domain, const DomainsByFree& room) {
  // Short of room, the widest of the tight groups are given up first.
  for (std::uint32_t block = spans.block(domain);; block = spans.block(block - 1)) {
    for (const std::uint32_t run :
         {even_run(spans, block, domain), domain / block * block, block}) {
      if (run == 1 || (run > 0 && has_room(room, spans.ranks, run))) return run;
    }
  }
}

std::vector<NpuId> pack(std::uint32_t ranks, std::uint32_t run, std::vector<std::uint32_t> free,
                        const std::vector<bool>& taken) {
  const std::uint32_t size = size32(taken) / size32(free);
  std::vector<std::uint32_t> next(free.size());  // By domain: its NPUs that have been looked at.
  std::vector<NpuId> npus;
  npus.reserve(ranks);
  // The search wraps round only for a short last run, which may fit a gap that was passed over.
  for (std::uint32_t domain = 0; npus.size() < ranks;) {
    const std::uint32_t length = std::min(run, ranks - size32(npus));
    while (free[domain] < length) domain = (domain + 1) % size32(free);
    free[domain] -= length;
    for (const std::size_t end = npus.size() + length; npus.size() < end;) {
      const std::uint32_t npu = (domain * size) + next[domain]++;
      if (!taken[npu]) npus.push_back(NpuId{npu});
    }
  }
  return npus;
}

}  // namespace astra::simulation
