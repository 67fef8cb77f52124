#pragma once

#include <span>
#include <string_view>

#include "workloads/kineto/channel.hpp"

// Ranks start to record at different points, so their lists of calls must be lined up.

namespace astra::workloads::kineto {

/// Leaves each participant only the calls that all of them recorded, so that their n-th calls
/// match. Returns false, and changes nothing, if their calls disagree at every shift.
[[nodiscard]] bool line_up(std::span<const RankDraft> drafts, Channel& channel);

/// Names the first call in which two participants differ, for a channel that `line_up` gave up on.
[[noreturn]] void refuse_disagreement(std::span<const RankDraft> drafts, const Channel& channel,
                                      std::string_view hint);

}  // namespace astra::workloads::kineto
