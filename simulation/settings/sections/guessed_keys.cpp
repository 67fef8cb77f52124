#include "simulation/settings/sections/guessed_keys.hpp"

#include <array>
#include <string_view>

#include <fmt/core.h>

#include "astra_core/error.hpp"
#include "astra_core/names.hpp"

namespace astra::simulation {
namespace {

constexpr std::string_view kNicsAdvice =
    "a dimension's bandwidth is that of each NPU, so four NICs of 200 Gb/s for eight NPUs are "
    "\"bandwidth: 100 Gb/s\" in the dimension between the nodes";
constexpr std::string_view kNodesAdvice =
    "the number of nodes is the size of the network's outer dimension, which --npus also sets";
constexpr std::string_view kNodeSizeAdvice =
    "the NPUs of a node are the size of the network's first dimension";

constexpr auto kGuessedKeys = std::to_array<Named<std::string_view>>({
    {"nic", kNicsAdvice},
    {"nics", kNicsAdvice},
    {"num_nics", kNicsAdvice},
    {"nic_count", kNicsAdvice},
    {"nics_per_node", kNicsAdvice},
    {"nic_bandwidth", kNicsAdvice},
    {"nodes", kNodesAdvice},
    {"num_nodes", kNodesAdvice},
    {"gpus_per_node", kNodeSizeAdvice},
    {"npus_per_node", kNodeSizeAdvice},
});

}  // namespace

void refuse_guessed_keys(const Value& map) {
  for (const Value& entry : map.children) {
    for (const auto& [key, advice] : kGuessedKeys) {
      if (!same_name(entry.key, key)) continue;
      throw InputError{entry.where(), fmt::format("unknown key \"{}\"", entry.key), advice};
    }
  }
}

}  // namespace astra::simulation
