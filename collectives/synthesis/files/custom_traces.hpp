#pragma once

#include "collectives/synthesis/timetable.hpp"
#include "workloads/workload.hpp"

namespace astra::collectives::synthesis {

/// The timetable as one of ASTRA-sim's custom collectives, with a send and a receive for each move.
/// A send waits for its chunk and for the send before it on its link, and its tag is its turn on
/// that link.
[[nodiscard]] workloads::Workload custom_traces(const Timetable& timetable, Bytes chunk);

}  // namespace astra::collectives::synthesis
