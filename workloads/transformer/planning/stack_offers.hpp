#pragma once

#include <vector>

#include "workloads/transformer/plan.hpp"

namespace astra::workloads {

/// What a framework can be launched with as it comes, and so what a search may choose for it. A
/// plan that is given may have more, as a fork of the framework would.
struct StackOffers {
  std::vector<PipelineSchedule> schedules;
  std::vector<Offloads> offloads;  ///< Each comes after all that it includes.
  /// The shares of the layers, in eighths and short of all, that full recomputation can apply to.
  std::vector<std::uint8_t> recomputed_eighths;
  bool recomputes_by_chunk = false;  ///< It takes one count of such layers, for every chunk.
};

[[nodiscard]] StackOffers offers_of(Framework framework);

}  // namespace astra::workloads
