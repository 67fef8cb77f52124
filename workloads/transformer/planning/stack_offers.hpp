#pragma once

#include <vector>

#include "workloads/transformer/plan.hpp"

namespace astra::workloads {

/// What a framework can be launched with as it comes, and so what a search may choose for it. A
/// plan that is given may have more, as a fork of the framework would.
struct StackOffers {
  std::vector<PipelineSchedule> schedules;
  /// Each set of offloads comes after all the sets that it includes.
  std::vector<Offloads> offloads;
  /// The shares of the layers, in eighths and short of all, that full recomputation can apply to.
  std::vector<std::uint8_t> recomputed_eighths;
  /// The framework takes one count of such layers, for every chunk.
  bool recomputes_by_chunk = false;
};

[[nodiscard]] StackOffers offers_of(Framework framework);

}  // namespace astra::workloads
