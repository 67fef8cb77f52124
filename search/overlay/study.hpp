#pragma once

#include <optional>
#include <vector>

#include "backends/backend.hpp"
#include "search/overlay/assess/training.hpp"
#include "search/overlay/best/search.hpp"

// Designs for one network, each with its round time, mixing and training.

namespace astra::search::overlay {

constexpr Silo kMaxDesignedSilos = 500;  ///< The limit for every design but the star.

/// Which time of a round picks the best of the search's overlays.
enum class Ranking : std::uint8_t { formula, simulation };

constexpr auto kRankings = std::to_array<Named<Ranking>>({
    {"formula", Ranking::formula},
    {"simulation", Ranking::simulation},
});

/// The design that is asked for, and how to search for it and assess it.
struct StudyRequest {
  Design design = Design::best;
  Overlay given;  ///< The user's overlay, for `Design::given`.
  SearchOptions search;
  Ranking ranking = Ranking::simulation;
  backends::Backend backend = backends::Backend::flow;
  double target_loss = 0.01;
};

/// One design, with its round times in seconds and its convergence.
struct Assessment {
  Design design{};
  Scheme scheme;
  Cycle formula;
  double simulated_round = 0;
  std::vector<MixingWeight> weights;  ///< Empty if rounds are drawn at random.
  double mixing_rate = 0;
  TrainingCurve training;

  [[nodiscard]] bool is_random() const { return std::holds_alternative<Matcha>(scheme); }
  [[nodiscard]] std::optional<double> time_to_target() const {
    if (!training.rounds_to_target) return std::nullopt;
    return *training.rounds_to_target * simulated_round;
  }
};

/// The design that was asked for, and those with which it is compared.
struct Study {
  /// The star is first, and the design that was asked for is last. For `best`, all others lie
  /// between.
  std::vector<Assessment> designs;
  /// A bound on the cycle time of any overlay that is the same in each round.
  double lower_bound = 0;

  [[nodiscard]] const Assessment& star() const { return designs.front(); }
  [[nodiscard]] const Assessment& chosen() const { return designs.back(); }
  /// The share by which the chosen design's cycle time exceeds the bound, where that holds.
  [[nodiscard]] std::optional<double> optimality_gap() const;
};

[[nodiscard]] Study run_study(const DelayModel& model, const StudyRequest& request);

/// The cycle times of a study's designs at another access bandwidth.
struct AccessPoint {
  double factor = 1;                ///< Multiplies every access link's bandwidth.
  std::vector<double> cycle_times;  ///< In the order of the study's designs.
};

/// The study's designs made anew for slower and faster access links, with a quick search.
[[nodiscard]] std::vector<AccessPoint> vary_access(const DelayModel& model, const Study& study,
                                                   const SearchOptions& options);

}  // namespace astra::search::overlay
