#pragma once

#include <memory>

#include "collectives/schedule.hpp"
#include "collectives/synthesis/timetable.hpp"

namespace astra::collectives::synthesis {

/// A collective as explicit steps. They count in blocks, so they serve any size.
struct ExplicitCollective {
  CollectiveKind kind = CollectiveKind::all_gather;
  std::uint32_t root = 0;
  std::shared_ptr<const StepGraph> steps;

  [[nodiscard]] Schedule schedule(Bytes size) const;
  /// What the common verifier finds wrong with it.
  [[nodiscard]] std::optional<std::string> fault() const;
};

/// Turns a timetable into steps. It keeps the order of each member's sends and drops their times: a
/// send waits only for the ones before it and for the chunks that it needs. A chunk that the
/// timetable brings too late is not waited for, so that the verifier finds it.
[[nodiscard]] ExplicitCollective to_explicit(const Timetable& timetable);

}  // namespace astra::collectives::synthesis
