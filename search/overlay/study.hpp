#pragma once

#include <optional>
#include <vector>

#include "backends/backend.hpp"
#include "search/overlay/assess/training.hpp"
#include "search/overlay/best/search.hpp"

// Designs for one network, each with its round time, mixing and training.

namespace astra::search::overlay {

constexpr Silo kMaxDesignedSilos = 500;  ///< For all designs but the star.

enum class Ranking : std::uint8_t { formula, simulation };

constexpr auto kRankings = std::to_array<Named<Ranking>>({
    {"formula", Ranking::formula},
    {"simulation", Ranking::simulation},
});

struct StudyRequest {
  Design design = Design::best;
  Overlay given;  ///< For that design.
  SearchOptions search;
  Ranking ranking = Ranking::simulation;  ///< Of the search's candidates.
  backends::Backend backend = backends::Backend::flow;
  double target_loss = 0.01;
};

/// Times are in seconds.
struct Assessment {
  Design design{};
  Scheme scheme;
  Cycle formula;
  double simulated_round = 0;
  std::vector<MixingWeight> weights;  ///< None where rounds are drawn at random.
  double mixing_rate = 0;
  TrainingCurve training;

  [[nodiscard]] bool is_random() const { return std::holds_alternative<Matcha>(scheme); }
  [[nodiscard]] std::optional<double> time_to_target() const {
    if (!training.rounds_to_target) return std::nullopt;
    return *training.rounds_to_target * simulated_round;
  }
};

struct Study {
  /// From the star to the one that was asked for. `best` has all the others between.
  std::vector<Assessment> designs;
  double lower_bound = 0;  ///< On the cycle time of any overlay that is the same in each round.

  [[nodiscard]] const Assessment& star() const { return designs.front(); }
  [[nodiscard]] const Assessment& chosen() const { return designs.back(); }
  /// The share by which the chosen design's cycle time exceeds the bound, where that holds.
  [[nodiscard]] std::optional<double> optimality_gap() const;
};

[[nodiscard]] Study run_study(const DelayModel& model, const StudyRequest& request);

struct AccessPoint {
  double factor = 1;                ///< Of every access link's bandwidth.
  std::vector<double> cycle_times;  ///< As the study's designs.
};

/// The study's designs made anew for slower and faster access links, with a quick search.
[[nodiscard]] std::vector<AccessPoint> vary_access(const DelayModel& model, const Study& study,
                                                   const SearchOptions& options);

}  // namespace astra::search::overlay
