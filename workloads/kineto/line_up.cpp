#include "workloads/kineto/line_up.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include <fmt/core.h>

#include "astra_core/quantity.hpp"

namespace astra::workloads::kineto {

namespace {

/// The most calls that one rank's recording may have beyond another's at its start.
constexpr std::ptrdiff_t kMostLead = 4096;

bool calls_agree(const Channel& channel, const CommCall& one, const CommCall& other) {
  if (one.operation.verb == Verb::unknown || other.operation.verb == Verb::unknown) return true;
  if (!channel.is_pair && one.operation != other.operation) return false;
  const CollectiveKind kind = one.operation.kind;
  // Only the root of a gather or a scatter knows all of it.
  if (kind == CollectiveKind::all_to_all || kind == CollectiveKind::gather ||
      kind == CollectiveKind::scatter) {
    return true;
  }
  const auto first = size_of(one, channel.members.size());
  const auto second = size_of(other, channel.members.size());
  return !first || !second || first == second;
}

/// How many calls `participant` has ahead of the first of `lead`. Of the shifts at which their
/// calls agree, this is the one that brings them nearest in time.
std::optional<std::ptrdiff_t> shift_between(std::span<const RankDraft> drafts,
                                            const Channel& channel,
                                            const Channel::Participant& lead,
                                            const Channel::Participant& participant) {
  const std::ptrdiff_t leads = std::ssize(lead.calls);
  const std::ptrdiff_t own = std::ssize(participant.calls);
  const auto fits = [&](std::ptrdiff_t shift) {
    const std::ptrdiff_t first = std::max<std::ptrdiff_t>(0, -shift);
    const std::ptrdiff_t last = std::min(leads, own - shift);
    if (2 * (last - first) <= std::min(leads, own)) return false;
    for (std::ptrdiff_t index = first; index < last; ++index) {
      if (!calls_agree(channel, lead.call(drafts, index), participant.call(drafts, index + shift)))
        return false;
    }
    return true;
  };
  if (const std::int64_t one = lead.call(drafts, 0).sequence,
      other = participant.call(drafts, 0).sequence;
      !channel.is_pair && one != kUnknown && other != kUnknown && fits(one - other)) {
    return one - other;
  }
  if (leads == own && fits(0)) return 0;
  std::vector<std::pair<Nanos, std::ptrdiff_t>> shifts;
  for (std::ptrdiff_t shift = 1 - std::min(leads, kMostLead); shift < std::min(own, kMostLead);
       ++shift) {
    const std::ptrdiff_t first = std::max<std::ptrdiff_t>(0, -shift);
    shifts.emplace_back(
        std::abs(lead.call(drafts, first).end - participant.call(drafts, first + shift).end),
        shift);
  }
  std::ranges::sort(shifts);
  for (const auto& [distance, shift] : shifts) {
    if (fits(shift)) return shift;
  }
  return std::nullopt;
}

std::string describe_call(const CommCall& made, std::size_t members) {
  const auto size = size_of(made, members);
  const CommFunction operation = made.operation;
  return fmt::format(
      "{}{}",
      operation.verb == Verb::collective ? name_of(operation.kind, kCollectiveKinds) : "a message",
      size ? " of " + format_size(*size) : "");
}

}  // namespace

bool line_up(std::span<const RankDraft> drafts, Channel& channel) {
  std::vector<std::ptrdiff_t> shifts;
  std::ptrdiff_t first = 0;
  std::ptrdiff_t last = std::ssize(channel.participants[0].calls);
  for (const Channel::Participant& participant : channel.participants) {
    const auto shift = shift_between(drafts, channel, channel.participants[0], participant);
    if (!shift) return false;
    shifts.push_back(*shift);
    first = std::max(first, -*shift);
    last = std::min(last, std::ssize(participant.calls) - *shift);
  }
  for (std::size_t participant = 0; first < last && participant < shifts.size(); ++participant) {
    std::vector<std::uint32_t>& calls = channel.participants[participant].calls;
    calls = {calls.begin() + first + shifts[participant],
             calls.begin() + last + shifts[participant]};
  }
  if (first >= last) channel.participants.clear();
  return true;
}

void refuse_disagreement(std::span<const RankDraft> drafts, const Channel& channel,
                         std::string_view hint) {
  const Channel::Participant& lead = channel.participants[0];
  const Channel::Participant& participant = *std::ranges::find_if(
      channel.participants,
      [&](const auto& other) { return !shift_between(drafts, channel, lead, other); });
  std::ptrdiff_t index = 0;
  while (calls_agree(channel, lead.call(drafts, index), participant.call(drafts, index))) ++index;
  throw InputError{
      {drafts[participant.draft].path},
      fmt::format("rank {} and rank {} disagree in call {} on group \"{}\": {}, and {}",
                  drafts[lead.draft].rank, drafts[participant.draft].rank, index + 1, channel.name,
                  describe_call(lead.call(drafts, index), channel.members.size()),
                  describe_call(participant.call(drafts, index), channel.members.size())),
      hint};
}

}  // namespace astra::workloads::kineto
