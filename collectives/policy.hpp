#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "astra_core/collective_kind.hpp"
#include "astra_core/units.hpp"

// How collectives are to be run, as the user says it. The defaults are what hardware does.

namespace astra::collectives {

namespace nccl {
struct Tuning;
}

/// The built-in algorithms. `automatic` leaves the choice among them to the simulator.
enum class Pattern : std::uint8_t {
  automatic,
  ring,  ///< Half of the data goes each way round.
  one_way_ring,
  direct,
  halving_doubling,
  tree,
  in_network,  ///< As `direct`, with a switch that sums and copies an all-reduce's messages.
};

constexpr auto kPatterns = std::to_array<Named<Pattern>>({
    {"auto", Pattern::automatic},
    {"ring", Pattern::ring},
    {"one-way-ring", Pattern::one_way_ring},
    {"direct", Pattern::direct},
    {"halving-doubling", Pattern::halving_doubling},
    {"tree", Pattern::tree},
    {"double-binary-tree", Pattern::tree},
    {"in-network", Pattern::in_network},
});

/// A pattern with its parameter.
struct Algorithm {
  Pattern pattern = Pattern::automatic;
  /// For `direct`, the messages that a member has in flight; 0 for all.
  std::uint32_t window = 0;
  friend auto operator<=>(const Algorithm&, const Algorithm&) = default;
};

/// A pattern's name, or "direct4" for a window of 4.
[[nodiscard]] std::string to_string(const Algorithm& algorithm);

/// How a collective crosses several dimensions.
enum class Hierarchy : std::uint8_t {
  scatter,  ///< An all-reduce scatters upward, reduces in the last dimension and gathers downward.
  repeat,   ///< An all-reduce runs at full size in each dimension in turn.
  themis,   ///< As `scatter`, but each chunk orders the dimensions so as to balance their load.
  automatic,  ///< `themis` if the NPU's library uses all axes at once, and otherwise `scatter`.
};

constexpr auto kHierarchies = std::to_array<Named<Hierarchy>>({
    {"scatter", Hierarchy::scatter},
    {"repeat", Hierarchy::repeat},
    {"themis", Hierarchy::themis},
    {"auto", Hierarchy::automatic},
});

/// Which of the chunks that wait for a dimension goes next.
enum class ChunkOrder : std::uint8_t { arrival, smallest_first };

constexpr auto kChunkOrders = std::to_array<Named<ChunkOrder>>({
    {"arrival", ChunkOrder::arrival},
    {"smallest-first", ChunkOrder::smallest_first},
});

/// How one kind of collective is to run.
struct KindPolicy {
  /// The built-in algorithm of each dimension, innermost first; the last repeats. Empty for `auto`.
  std::vector<Algorithm> algorithms;
  bool by_nccl = false;  ///< It runs as NCCL would run it, and so has no `algorithms`.
  /// A schedule is synthesised for each group's own links, and is used where it is the faster.
  bool synthesized = false;
  bool flat = false;   ///< It is one phase over all members, whatever dimensions they span.
  std::string custom;  ///< The prefix of ASTRA-sim's custom-collective traces; wins if set.

  /// Whether the user has named no built-in algorithm for any dimension.
  [[nodiscard]] bool names_no_pattern() const;
  /// Whether `auto` decides alone, without NCCL or synthesis.
  [[nodiscard]] bool is_automatic() const { return !by_nccl && !synthesized && names_no_pattern(); }
};

/// Adds one name of a list of algorithms: a pattern's, "direct4", "nccl" or "synthesized".
void add_algorithm(KindPolicy& kind, const Field& name);
/// The names that `add_algorithm` would make this policy from. It is empty for `auto`.
[[nodiscard]] std::vector<std::string> algorithm_names(const KindPolicy& kind);

/// How a cluster runs each kind of collective, and the overheads of the built-in algorithms.
struct CollectivePolicy {
  std::array<KindPolicy, kCollectiveKinds.size()> kinds;
  std::uint32_t chunks = 0;  ///< The chunks that a collective is cut into; 0 for `auto`.
  /// The chunks that run at once in a dimension; 0 for `auto`.
  std::uint32_t active_chunks = 0;
  Hierarchy hierarchy = Hierarchy::automatic;
  ChunkOrder chunk_order = ChunkOrder::arrival;
  bool alternate_directions = false;  ///< Every other chunk goes round a one-way ring backwards.
  /// If set, a listed group of some of the ranks is one phase in the listed order. It runs a
  /// one-way ring, or the kind's algorithm if that has only one.
  bool flat_subgroups = false;
  /// A delay at the start of a phase, and after each step's messages arrive.
  Time endpoint_delay{};
  /// That delay in flat subgroups, if it differs.
  std::optional<Time> subgroup_endpoint_delay;
  /// The rate of the memory that a reduction reads and writes; 0 if reducing is free.
  Bandwidth reduction_bandwidth;
  std::vector<std::string> schedule_files;   ///< Synthesised or MSCCL schedules to run.
  std::shared_ptr<const nccl::Tuning> nccl;  ///< Changes to the NCCL model; null if there are none.
};

}  // namespace astra::collectives
