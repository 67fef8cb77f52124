#pragma once

#include <span>
#include <vector>

#include "astra_core/engine/collective_player.hpp"

namespace astra {

/// The isolated time of a collective is how long it takes when its members start together and
/// nothing else uses the network. This class plays each collective once, and remembers that time.
class IsolatedTimes {
 public:
  /// `spare` is a network of the graph's fabric that nothing else uses.
  IsolatedTimes(const ExecutionGraph& graph, Network& spare)
      : graph_{graph}, network_{spare}, player_{graph, spare}, times_(graph.collectives.size()) {}

  /// Plays the collective, or its lockstep equivalent, when first asked.
  [[nodiscard]] Time duration(std::uint32_t collective, std::uint32_t member);
  /// Plays collectives that all start together, until the last member of any is done.
  [[nodiscard]] Time together(std::span<const std::uint32_t> collectives);

  [[nodiscard]] std::int64_t transfers() const { return player_.transfers(); }

 private:
  std::vector<Time> play(std::uint32_t collective);
  /// By member, when the last of the collectives ends.
  std::vector<Time> play_on_network(std::span<const std::uint32_t> collectives);

  const ExecutionGraph& graph_;
  Network& network_;
  CollectivePlayer player_;
  Time now_{};  ///< Plays follow one another, since a network's clock never goes back.
  std::vector<std::vector<Time>> times_;
  std::vector<Time> scratch_;
};

}  // namespace astra
