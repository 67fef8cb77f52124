#pragma once

#include <cstdint>
#include <vector>

#include "astra_core/warnings.hpp"
#include "workloads/chakra/group_lists.hpp"
#include "workloads/kineto/rank_draft.hpp"

namespace astra::workloads::kineto {

/// Joins the recorded ranks of a job of `job_ranks` into a workload of `ranks`. The drafts are in
/// order of rank.
[[nodiscard]] Workload assemble(std::vector<RankDraft> drafts, std::uint32_t job_ranks,
                                std::uint32_t ranks, const GroupLists& listed, Warnings& warnings);

}  // namespace astra::workloads::kineto
