#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "astra_core/engine/regions.hpp"
#include "astra_core/engine/stepped_region.hpp"

namespace astra {

/// What the ranks of a communicator have in common, if they can go through stepped regions in
/// lockstep: one program, one speed, and whole groups with the same isolated times.
class LockstepRanks {
 public:
  /// One of the collectives that the ranks call with one binding.
  struct Part {
    std::uint32_t rank = 0;  ///< Any of its ranks.
    Call call;
  };

  /// The graph must outlive the result.
  LockstepRanks(const ExecutionGraph& graph, const Regions& regions,
                std::vector<std::uint32_t> ranks);

  [[nodiscard]] bool are_alike() const { return !parts_.empty(); }
  /// Empty if one of the binding's collectives has a rank that is not among these.
  [[nodiscard]] std::span<const Part> parts(std::uint32_t binding) {
    if (!parts_[binding]) parts_[binding] = find_parts(binding);
    return *parts_[binding];
  }
  [[nodiscard]] Time isolated_time(std::uint32_t binding) const { return durations_[binding]; }

 private:
  [[nodiscard]] std::vector<Part> find_parts(std::uint32_t binding) const;

  const ExecutionGraph& graph_;
  std::vector<std::uint32_t> ranks_;
  std::span<const Time> durations_;
  std::vector<std::optional<std::vector<Part>>> parts_;  ///< By binding, once asked for.
};

/// Ranks that have left a collective together, at one step of one stepped region. A single run
/// stands for them all, until their times differ or they must join other ranks.
struct LockstepSet {
  /// An open collective of some of the ranks.
  struct Launched {
    TaskId id;
    std::uint32_t binding = 0;
    std::uint32_t communicator = 0;
    std::optional<SteppedRegion::Flight> flight;  ///< Once it has ended.
  };

  LockstepRanks* ranks = nullptr;
  std::uint32_t run = kNone;  ///< The one for all, in the engine's pool; `kNone` once they part.
  /// The ranks' own runs, which stand still meanwhile. Once they part, those that `launched` holds
  /// up.
  std::vector<std::uint32_t> members;
  std::vector<Launched> launched;
  bool is_due = false;  ///< The engine is to look at it in this instant.
};

}  // namespace astra
