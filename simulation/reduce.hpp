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

/// Where `times_collectives_alone`, adds what spares the engine the messages of a collective.
void add_collective_shortcuts(const Settings& settings, Lowered& lowered);

/// Which shortcuts a run may take.
enum class Reduction : std::uint8_t {
  none,   ///< Every task of every rank is played.
  exact,  ///< Only the shortcuts that move no time but by rounding.
  all,    ///< Also gangs, where the run would be long without them.
};

/// A graph, with the shortcuts that depend on its ranks.
class ReducedRun {
 public:
  /// Keeps references to the settings and the graph. If the graph is a `slice` of a job, it must be
  /// one that `can_play`. That is always folded, into gangs if its ranks' speeds differ.
  ReducedRun(const Settings& settings, const ExecutionGraph& graph, Reduction reduction,
             const Slice* slice = nullptr);

  [[nodiscard]] const ExecutionGraph& graph() const { return folded_ ? folded_->graph : whole_; }
  /// Null if no rank stands for others.
  [[nodiscard]] const Folded* folded() const { return folded_ ? &*folded_ : nullptr; }
  [[nodiscard]] std::string_view not_folded_because() const { return not_folded_because_; }
  [[nodiscard]] const Regions& regions() const { return regions_; }
  /// The tasks that the engine has to play for a rank of `graph()`. A region counts as one.
  [[nodiscard]] double tasks(std::uint32_t rank) const;

  struct Played {
    Outcome outcome;
    std::shared_ptr<const backends::NetworkCounters> counters;
    std::vector<DetouredBytes> detoured;
  };
  /// Plays the graph on a new network, with this run's regions unless `options` gives others.
  [[nodiscard]] Played play(PlayOptions options, const OnProgress& progress) const;

 private:
  const Settings& settings_;
  const ExecutionGraph& whole_;
  std::optional<Folded> folded_;
  std::string_view not_folded_because_;
  Regions regions_;
};

}  // namespace astra::simulation
