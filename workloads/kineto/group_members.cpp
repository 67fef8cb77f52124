#include "workloads/kineto/group_members.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "astra_core/limits.hpp"
#include "workloads/kineto/comm_calls.hpp"

namespace astra::workloads::kineto {

namespace {

std::vector<Rank> strided_ranks(std::int64_t first, std::int64_t stride, std::int64_t size) {
  if (first < 0 || stride <= 0 || stride > kMaxNpus || size <= 0 ||
      first + (stride * (size - 1)) >= kMaxNpus) {
    return {};
  }
  std::vector<Rank> ranks(static_cast<std::size_t>(size));
  for (std::int64_t rank = first; Rank & member : ranks) {
    member = static_cast<Rank>(std::exchange(rank, rank + stride));
  }
  return ranks;
}

}  // namespace

std::optional<Tiling> tiling_of(std::span<const Rank> members, std::uint32_t ranks) {
  if (members.size() == ranks) return Tiling{ranks};
  if (members.size() < 2 || members[1] < members[0]) return std::nullopt;
  const Tiling tiling{size32(members), members[1] - members[0]};
  const auto is_uneven = [&](Rank one, Rank next) { return next - one != tiling.stride; };
  if (std::ranges::adjacent_find(members, is_uneven) != members.end() ||
      ranks % tiling.extent() != 0 || members[0] % tiling.extent() >= tiling.stride) {
    return std::nullopt;
  }
  return tiling;
}

std::vector<Rank> members_of(const GroupFacts& group, std::uint32_t job_ranks) {
  const std::vector<std::int64_t> listed = leading_numbers(group.ranks);
  const std::size_t dots = group.ranks.find("...");
  const bool is_sound = !listed.empty() && std::ranges::max(listed) < kMaxNpus &&
                        std::set(listed.begin(), listed.end()).size() == listed.size();
  if (is_sound && dots == std::string::npos) return {listed.begin(), listed.end()};
  // NCCL launches no kernel for one rank, so in a job of two every group is the whole job.
  if (group.size == job_ranks || job_ranks == 2) return strided_ranks(0, 1, job_ranks);
  if (!is_sound || listed.size() < 2) return strided_ranks(group.first, group.stride, group.size);
  std::vector<Rank> members = strided_ranks(listed[0], listed[1] - listed[0], group.size);
  const auto last = leading_numbers(std::string_view{group.ranks}.substr(dots + 3));
  if (members.size() < listed.size() ||
      !std::equal(listed.begin(), listed.end(), members.begin()) ||
      (!last.empty() && last.back() != members.back())) {
    return {};
  }
  return members;
}

}  // namespace astra::workloads::kineto
