#include "collectives/uneven.hpp"

#include <algorithm>
#include <memory>

#include <fmt/core.h>

#include "astra_core/error.hpp"

namespace astra::collectives {

Schedule uneven_all_to_all(const workloads::Splits& splits, Bytes size,
                           std::span<const std::uint32_t> members) {
  constexpr std::uint32_t kMostUnevenMembers = 4096;
  const std::uint32_t count = size32(members);
  if (count > kMostUnevenMembers) {
    throw InputError{
        {},
        fmt::format("an all-to-all of unlike sizes has {} members, and the limit is {}", count,
                    kMostUnevenMembers),
        "give one rank's file with --replicate, which makes the sizes even"};
  }
  // A block is one of the recorded bytes.
  StepGraph graph{.members = count,
                  .blocks = std::max<std::int64_t>(splits.largest().count, 1),
                  .steps = std::vector<StepGraph::Step>(count),
                  .order = {count, {}}};
  for (std::uint32_t from = 0; from < count; ++from) {
    StepGraph::Step& step = graph.steps[members[from]];
    step = {.member = members[from], .acknowledged = true};
    // Each starts with its next neighbour, so that messages sent in turn do not all meet at one.
    for (std::uint32_t ahead = 1; ahead < count; ++ahead) {
      const std::uint32_t to = (from + ahead) % count;
      const Bytes sent = splits.sent(from, to);
      if (sent > Bytes{}) step.sends.push_back({members[to], {.count = sent.count}});
    }
  }
  return make_schedule(CollectiveKind::all_to_all, size,
                       std::make_shared<const StepGraph>(std::move(graph)));
}

}  // namespace astra::collectives
