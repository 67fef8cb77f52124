#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "astra_core/engine/engine.hpp"
#include "astra_core/engine/regions.hpp"
#include "simulation/lowering/fold.hpp"
#include "simulation/lowering/lower.hpp"

// The shortcuts, and which of them apply to a run.

namespace astra::simulation {

/// Whether the engine may give a collective the time that it takes alone.
[[nodiscard]] bool times_collectives_alone(const Settings& settings);

/// Adds what spares the engine a collective's messages, where that is so.
void add_collective_shortcuts(const Settings& settings, Lowered& lowered);

enum class Reduction : std::uint8_t {
  none,   ///< Every task of every rank is played.
  exact,  ///< Only the shortcuts that move no time but by rounding.
  all,    ///< Also gangs, where the run would be long without them.
};

/// A graph, with the shortcuts that depend on its ranks.
class ReducedRun {
 public:
  /// Keeps references to both.
  ReducedRun(const Settings& settings, const ExecutionGraph& graph, Reduction reduction);

  [[nodiscard]] const ExecutionGraph& graph() const { return folded_ ? folded_->graph : whole_; }
  /// Null if no rank stands for others.
  [[nodiscard]] const Folded* folded() const { return folded_ ? &*folded_ : nullptr; }
  [[nodiscard]] std::string_view not_folded_because() const { return not_folded_because_; }
  [[nodiscard]] const Regions& regions() const { return regions_; }
  /// That the engine has to play for a rank of `graph()`. A region counts as one.
  [[nodiscard]] double tasks(std::uint32_t rank) const;

  struct Played {
    Outcome outcome;
    std::shared_ptr<const backends::NetworkCounters> counters;
    std::vector<DetouredBytes> detoured;
  };
  /// On a new network. `options.regions` are these, unless others are given.
  [[nodiscard]] Played play(PlayOptions options, const OnProgress& progress) const;

 private:
  const Settings& settings_;
  const ExecutionGraph& whole_;
  std::optional<Folded> folded_;
  std::string_view not_folded_because_;
  Regions regions_;
};

}  // namespace astra::simulation
