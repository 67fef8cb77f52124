#include "workloads/kineto/clocks.hpp"

#include <algorithm>
#include <optional>
#include <set>

namespace astra::workloads::kineto {

namespace {

/// Clocks of two hosts differ by less, so ranks that start further apart have not been compared.
constexpr Nanos kMostClockError = 1'000'000'000;

}  // namespace

Nanos clock_lead(std::span<const RankDraft> drafts, const Channel::Participant& one,
                 const Channel::Participant& other) {
  std::vector<Nanos> leads;
  for (const bool takes_rooted : {false, true}) {
    for (std::ptrdiff_t index = 0; index < std::ssize(one.calls); ++index) {
      if (has_root(one.call(drafts, index).operation.kind) != takes_rooted) continue;
      leads.push_back(one.call(drafts, index).end - other.call(drafts, index).end);
    }
    if (!leads.empty()) break;
  }
  const auto middle = leads.begin() + (std::ssize(leads) / 2);
  std::ranges::nth_element(leads, middle);
  return *middle;
}

std::vector<Nanos> clock_offsets(std::span<const RankDraft> drafts,
                                 std::span<const Channel> channels) {
  std::vector<std::vector<const Channel*>> used(drafts.size());
  for (const bool pairs : {false, true}) {
    for (const Channel& channel : channels) {
      if (channel.is_pair != pairs) continue;
      for (const Channel::Participant& participant : channel.participants)
        used[participant.draft].push_back(&channel);
    }
  }
  std::vector<std::optional<Nanos>> offsets(drafts.size());
  std::set<const Channel*> followed;
  for (std::uint32_t root = 0; root < drafts.size(); ++root) {
    if (offsets[root]) continue;
    const Nanos lead = drafts[0].span.start - drafts[root].span.start;
    offsets[root] = std::abs(lead) > kMostClockError ? lead : 0;
    std::vector<std::uint32_t> known{root};
    for (std::size_t next = 0; next < known.size(); ++next) {
      const std::uint32_t draft = known[next];
      for (const Channel* channel : used[draft]) {
        if (!followed.insert(channel).second) continue;
        const auto& own =
            *std::ranges::find(channel->participants, draft, &Channel::Participant::draft);
        for (const Channel::Participant& participant : channel->participants) {
          if (offsets[participant.draft]) continue;
          offsets[participant.draft] = *offsets[draft] + clock_lead(drafts, own, participant);
          known.push_back(participant.draft);
        }
      }
    }
  }
  std::vector<Nanos> all;
  all.reserve(offsets.size());
  for (const auto& offset : offsets) all.push_back(*offset);
  return all;
}

}  // namespace astra::workloads::kineto
