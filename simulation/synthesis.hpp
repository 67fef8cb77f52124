#pragma once

#include <optional>
#include <string>
#include <vector>

#include "collectives/synthesis/synthesize.hpp"
#include "simulation/settings/settings.hpp"

namespace astra::synthesis {

struct Question {
  Request request;             ///< Its root is settled here.
  std::optional<NpuId> root;   ///< If not given, the first of the group.
  std::optional<Bytes> chunk;  ///< If given, it and the request's chunk count make the size.
  std::vector<NpuId> npus;     ///< If empty, those that the settings' first job is placed on.
  std::vector<NpuId> failed;
  std::optional<bool> compare;  ///< If not given, wherever that is quick.
};

struct Timed {
  std::string algorithm;
  Time time{};
};

/// Times in the simulator, on the settings' backend.
struct Comparison {
  Time synthesized{};
  Timed ring;  ///< One way or both, whichever is faster.
  Timed direct;
  Timed best;  ///< Of all the built-in algorithms.
};

struct Answer {
  Synthesized made;
  Bytes size;
  Bound network_bound;  ///< On any algorithm, in any chunks, as simulated or in the link model.
  /// The same, unless the question gave the chunks: then on schedules of those in the link model.
  /// It is never above a time of the comparison.
  Bound lower_bound;
  std::vector<NpuId> npus;  ///< By member.
  std::optional<Comparison> comparison;
  Warnings warnings;
};

/// Synthesises a collective on the settings' network, and simulates it beside the built-in ones.
[[nodiscard]] Answer synthesize_on(Settings settings, Question question);

}  // namespace astra::synthesis
