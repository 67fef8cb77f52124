#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "collectives/synthesis/chunk_schedule.hpp"
#include "collectives/synthesis/synthesize.hpp"
#include "simulation/settings/settings.hpp"

// What `astra synthesize` does: it makes schedules for one collective, bounds its time, and
// simulates them beside the built-in algorithms.

namespace astra::simulation::synthesis {

/// The collective to synthesise.
struct Question {
  collectives::synthesis::Request request;  ///< `synthesize_on` fills in the request's root.
  std::optional<NpuId> root;                ///< If not given, the root is the group's first NPU.
  /// If given, the size is this times the request's count of chunks.
  std::optional<Bytes> chunk;
  std::vector<NpuId> npus;  ///< If empty, those that the settings' first job is placed on.
  std::vector<NpuId> failed;
  /// Whether to simulate the built-in algorithms. By default, only if that is quick.
  std::optional<bool> compare;
  /// The timetable is to be written, so it is the answer even if it is slower.
  bool needs_timetable = false;
  /// The same for the trees. If both are needed, the faster is the answer.
  bool needs_trees = false;
};

struct Timed {
  std::string algorithm;
  Time time{};
};

/// Times in the simulator, on the settings' backend.
struct Comparison {
  Time synthesized{};  ///< The time of the answer: the trees or the timetable.
  Time timetable{};
  Timed ring;  ///< One way or both, whichever is faster.
  Timed direct;
  Timed best;  ///< The fastest of all the built-in algorithms.
};

struct TreeAnswer {
  collectives::synthesis::Forest forest;
  std::uint32_t depth = 0;
  Time time{};  ///< Simulated, on the settings' backend.
};

/// The schedules that were made, with their bounds and times.
struct Answer {
  collectives::synthesis::Synthesized made;  ///< The timetable.
  /// Empty for a large group, and if the question is about chunks.
  std::optional<TreeAnswer> trees;
  bool is_trees = false;  ///< Whether the trees, and not the timetable, are the answer.
  Bytes size;
  /// A bound on the simulated time of any algorithm. Like that time, it has the links at the share
  /// of their rates that the NPU's collective library reaches.
  collectives::synthesis::Bound network_bound;
  /// A bound on the timetable's time in the link model, where links have their full rates. It holds
  /// for any algorithm, unless the question gave the size as chunks, as TACOS does.
  collectives::synthesis::Bound lower_bound;
  std::shared_ptr<const topologies::Topology> topology;
  std::vector<NpuId> npus;  ///< By member.
  std::optional<Comparison> comparison;
  Warnings warnings;
};

/// Synthesises a collective on the settings' network, and simulates it beside the built-in ones.
[[nodiscard]] Answer synthesize_on(Settings settings, Question question);

}  // namespace astra::simulation::synthesis
