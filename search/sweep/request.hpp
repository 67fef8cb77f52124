#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "astra_core/facts/facts.hpp"
#include "search/sweep/run.hpp"
#include "simulation/settings/arguments.hpp"

namespace astra::search::sweep {

/// The flags of `sweep`.
struct Request {
  std::vector<std::string> vary;
  std::vector<std::string> studies;  ///< One at most is allowed.
  std::optional<std::string> table;
  bool force = false;
  std::optional<std::string> minimize;
  std::optional<std::string> maximize;
  std::optional<Part> part;
  std::vector<std::string> merge;
  bool slurm = false;
  std::optional<std::uint32_t> parts;
  std::vector<std::string> sbatch;
  std::optional<std::uint32_t> threads;
};

/// A study, and the command that it runs.
struct Subject {
  simulation::CommandForm command;
  Study study;  ///< The command's flags and its operand are among its fixed values.
  /// Runs the command once, returns its facts and adds its warnings. It is called on several
  /// threads at once.
  std::function<Facts(simulation::Arguments, Warnings&)> run;
};

}  // namespace astra::search::sweep
