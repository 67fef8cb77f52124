#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "collectives/schedule.hpp"
#include "topologies/network_spec.hpp"

namespace astra::collectives::synthesis {

/// The schedule files of a network's dimensions, which take the place of built-in algorithms in
/// their phases of hierarchical collectives.
class OwnPhases {
 public:
  /// Reads and verifies the files.
  explicit OwnPhases(std::span<const topologies::DimensionSpec> dimensions);

  /// Gives the phase the steps of the dimension's schedule of its kind and size, and returns that
  /// one's name. Empty if there is none.
  [[nodiscard]] std::string fill(Phase& phase, std::uint32_t dimension);

  /// Refuses a file that no phase used, which the user would otherwise take for the cause of the
  /// time.
  void refuse_unused() const;

 private:
  struct File {
    std::string path;
    std::string name;
    std::uint32_t dimension = 0;
    CollectiveKind kind{};
    std::shared_ptr<const StepGraph> steps;
    bool is_used = false;
  };

  std::vector<File> files_;
};

}  // namespace astra::collectives::synthesis
