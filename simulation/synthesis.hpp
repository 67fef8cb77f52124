#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "collectives/synthesis/chunk_schedule.hpp"
#include "collectives/synthesis/synthesize.hpp"
#include "simulation/settings/settings.hpp"

namespace astra::simulation::synthesis {

struct Question {
  collectives::synthesis::Request request;  ///< Its root is settled here.
  std::optional<NpuId> root;                ///< If not given, the first of the group.
  std::optional<Bytes> chunk;  ///< If given, it and the request's chunk count make the size.
  std::vector<NpuId> npus;     ///< If empty, those that the settings' first job is placed on.
  std::vector<NpuId> failed;
  std::optional<bool> compare;   ///< If not given, wherever that is quick.
  bool needs_timetable = false;  ///< It is to be written, and so is the answer even if slower.
  bool needs_trees = false;      ///< The same. Where both are, the faster one is the answer.
};

struct Timed {
  std::string algorithm;
  Time time{};
};

/// Times in the simulator, on the settings' backend.
struct Comparison {
  Time synthesized{};  ///< The answer's: that of the trees or of the timetable.
  Time timetable{};
  Timed ring;  ///< One way or both, whichever is faster.
  Timed direct;
  Timed best;  ///< Of all the built-in algorithms.
};

struct TreeAnswer {
  collectives::synthesis::Forest forest;
  std::uint32_t depth = 0;
  Time time{};  ///< Simulated, on the settings' backend.
};

struct Answer {
  collectives::synthesis::Synthesized made;  ///< The timetable.
  std::optional<TreeAnswer> trees;  ///< Not for a question about chunks, nor for a large group.
  bool is_trees = false;            ///< They are the answer.
  Bytes size;
  collectives::synthesis::Bound
      network_bound;  ///< On any algorithm, in any chunks, as simulated or in the link model.
  /// The same, unless the question gave the size as chunks, as TACOS does. It is then the link
  /// model's, on the time of those chunks in that model.
  collectives::synthesis::Bound lower_bound;
  std::shared_ptr<const topologies::Topology> topology;
  std::vector<NpuId> npus;  ///< By member.
  std::optional<Comparison> comparison;
  Warnings warnings;
};

/// Synthesises a collective on the settings' network, and simulates it beside the built-in ones.
[[nodiscard]] Answer synthesize_on(Settings settings, Question question);

}  // namespace astra::simulation::synthesis
