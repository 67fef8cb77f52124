#pragma once

#include <span>
#include <vector>

#include "workloads/kineto/channel.hpp"

// How the clocks of the recorded ranks relate. Both functions need channels that are lined up.

namespace astra::workloads::kineto {

/// How far the clock of `one` is ahead of that of `other`: the median difference between the ends
/// of their calls, since the members of a collective end together. A collective with a root may end
/// early on some members, and counts only if there is no other.
[[nodiscard]] Nanos clock_lead(std::span<const RankDraft> drafts, const Channel::Participant& one,
                               const Channel::Participant& other);

/// For each draft, what to add to its times to put them on the first draft's clock.
[[nodiscard]] std::vector<Nanos> clock_offsets(std::span<const RankDraft> drafts,
                                               std::span<const Channel> channels);

}  // namespace astra::workloads::kineto
