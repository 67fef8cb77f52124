#pragma once

#include <vector>

#include "validation/agreement.hpp"
#include "validation/suite.hpp"

// The parts of the suite "peers". Each reads a peer's recorded times and their inputs from tables,
// and simulates those inputs. Each gives nothing if the measurements lack its tables.

namespace astra::validation {

/// The cases in which ASTRA-sim's model is sound, and then those in which it is not.
[[nodiscard]] std::vector<Agreement> agree_with_astra_sim(SuiteRun& run);
[[nodiscard]] std::vector<Agreement> agree_with_simgrid(SuiteRun& run);
/// htsim's cases, and then ns-3's.
[[nodiscard]] std::vector<Agreement> agree_with_packet_simulators(SuiteRun& run);

}  // namespace astra::validation
