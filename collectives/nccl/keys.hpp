#pragma once

#include "astra_core/keys/section.hpp"
#include "collectives/nccl/constants.hpp"

namespace astra::collectives::nccl {

/// NCCL's choices and constants, as a cluster file and fitted.csv name them. "auto" clears one.
[[nodiscard]] const Section<Tuning>& tuning_keys();

}  // namespace astra::collectives::nccl
