#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "collectives/msccl/export.hpp"
#include "simulation/settings/resolve.hpp"
#include "simulation/synthesis.hpp"

namespace astra::tools::synthesis {

/// The files that --output names, each in the format of its ending.
class ScheduleFiles {
 public:
  /// Refuses an unknown ending, and a file that cannot or must not be written.
  ScheduleFiles(const std::vector<std::string>& paths, const std::optional<std::string>& report,
                std::optional<collectives::msccl::Runtime> runtime,
                const simulation::Settings& settings);

  /// Makes the question ask for what the formats need, and only for what they can hold.
  void constrain(simulation::synthesis::Question& question) const;

  /// Writes the files, and returns their names for people. If a format cannot hold the schedule,
  /// none is written. It may add to the answer's warnings.
  std::vector<std::string> write(simulation::synthesis::Answer& answer) const;

 private:
  enum class Format : std::uint8_t { csv, msccl, traces, trees };
  struct File {
    std::string path;  ///< For traces, their prefix.
    Format format{};
  };

  void check_traces(const std::string& prefix, std::uint32_t ranks) const;

  std::vector<File> files_;
  std::optional<collectives::msccl::Runtime> runtime_;
  std::vector<std::string> inputs_;
};

}  // namespace astra::tools::synthesis
