#pragma once

#include "workloads/workload.hpp"

namespace astra::workloads {

/// Finds the all-to-alls whose members send unlike amounts, and gives all their members one size
/// and one `Splits`. Beforehand, an operation's size is what its rank sends, and its `Splits`, if
/// it has one, has that rank as its only member.
void join_uneven_all_to_alls(Workload& workload);

}  // namespace astra::workloads
