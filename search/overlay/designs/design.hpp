#pragma once

#include <array>
#include <variant>
#include <vector>

#include "astra_core/names.hpp"
#include "astra_core/random.hpp"
#include "search/overlay/delays.hpp"

// The ways to run a round, and the designs of Marfoq et al.

namespace astra::search::overlay {

enum class Design : std::uint8_t { star, mst, mbst, ring, matcha, matcha_plus, best, given };

/// The designs that can be asked for by name.
constexpr auto kDesigns = std::to_array<Named<Design>>({
    {"star", Design::star},
    {"mst", Design::mst},
    {"mbst", Design::mbst},
    {"ring", Design::ring},
    {"matcha", Design::matcha},
    {"matcha+", Design::matcha_plus},
    {"best", Design::best},
});

[[nodiscard]] constexpr std::string_view design_name(Design design) {
  return design == Design::given ? "given" : name_of(design, kDesigns);
}

/// A round in two phases: all upload to the hub, and then all download the average.
struct Star {
  Silo hub = 0;
};

/// Pairs that share no silo, and the probability that a round uses them.
struct Matching {
  std::vector<Arc> pairs;
  double probability = 0;
};

/// MATCHA: each round uses a random subset of the matchings, and all silos wait for its last arc.
struct Matcha {
  std::vector<Matching> matchings;
  double pair_weight = 0;  ///< The mixing weight of each of a silo's partners in a round.
  /// The root-mean-square share of the disagreement that a round leaves, at worst.
  double mixing_rate = 0;

  /// Draws the arcs of one round, in no order. There is at least one pair.
  [[nodiscard]] std::vector<Arc> draw(Random& random) const;
};

/// Who sends to whom in a round, as a design has decided it.
using Scheme = std::variant<Star, Overlay, Matcha>;

/// Every arc that some round uses.
[[nodiscard]] Overlay arcs_of(const Scheme& scheme, Silo silos);

/// The formula's time of a round in the long run, and the cycle that sets it. Random rounds are
/// averaged over draws, and have no such cycle.
[[nodiscard]] Cycle cycle_time(const DelayModel& model, const Scheme& scheme, std::uint64_t seed);

/// The random streams of one seed. The runs of the search take those from `search` on.
enum class Stream : std::uint8_t { matchings, data, batches, search };

/// The star whose hub gives the shortest round.
[[nodiscard]] Star design_star(const DelayModel& model);
/// The minimum spanning tree of the delays, without those of access links.
[[nodiscard]] Overlay design_mst(const DelayModel& model);
/// The degree-bounded minimum bottleneck spanning tree (MBST). It is the fastest of the trees that
/// each limit on the degree gives, and of a path through all silos.
[[nodiscard]] Overlay design_mbst(const DelayModel& model);
/// Christofides's tour, under symmetric weights.
[[nodiscard]] std::vector<Silo> christofides_tour(const Matrix& weights);
/// MATCHA over `pairs`, which must connect all silos. On average a round has half of the matchings.
[[nodiscard]] Matcha design_matcha(Silo silos, std::span<const Arc> pairs);

}  // namespace astra::search::overlay
