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

enum class Pattern : std::uint8_t {
  automatic,
  ring,  ///< Half of the data each way round.
  one_way_ring,
  direct,
  halving_doubling,
  tree,
  in_network,   ///< As `direct`, with a switch that sums and copies an all-reduce's messages.
  nccl,         ///< Whatever NCCL would run, at the speed that it reaches.
  synthesized,  ///< A schedule that is made for the group's own links.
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
    {"nccl", Pattern::nccl},
    {"synthesized", Pattern::synthesized},
});

struct Algorithm {
  Pattern pattern = Pattern::automatic;
  std::uint32_t window = 0;  ///< Direct: messages that a member has in flight; 0 for all.
  friend auto operator<=>(const Algorithm&, const Algorithm&) = default;
};

/// A pattern's name, or "direct4" for a window of 4.
[[nodiscard]] Algorithm parse_algorithm(const Field& field);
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

struct KindPolicy {
  /// One a dimension, innermost first; the last repeats. Empty for `auto`.
  std::vector<Algorithm> algorithms;
  bool flat = false;   ///< One phase over all members, whatever dimensions they span.
  std::string custom;  ///< The prefix of ASTRA-sim's custom-collective traces; wins if set.
};

struct CollectivePolicy {
  std::array<KindPolicy, kCollectiveKinds.size()> kinds;
  std::uint32_t chunks = 0;         ///< 0 for `auto`.
  std::uint32_t active_chunks = 0;  ///< At once in a dimension; 0 for `auto`.
  Hierarchy hierarchy = Hierarchy::automatic;
  ChunkOrder chunk_order = ChunkOrder::arrival;
  bool alternate_directions = false;  ///< Every other chunk goes round a one-way ring backwards.
  /// A listed group of some of the ranks is one phase in the listed order: a one-way ring, or the
  /// kind's algorithm if it has only one.
  bool flat_subgroups = false;
  Time endpoint_delay{};  ///< Paid at the start of a phase, and after each step's messages arrive.
  std::optional<Time> subgroup_endpoint_delay;  ///< For flat subgroups, if it differs.
  Bandwidth reduction_bandwidth;  ///< Of the memory that a reduction reads and writes; 0 if free.
  std::vector<std::string> schedule_files;   ///< Synthesised or MSCCL schedules to run.
  std::shared_ptr<const nccl::Tuning> nccl;  ///< Changes to the NCCL model; null if there are none.
};

}  // namespace astra::collectives
