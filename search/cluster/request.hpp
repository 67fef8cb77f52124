#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "search/cluster/search.hpp"
#include "search/sweep/outcome.hpp"
#include "search/sweep/request.hpp"

// From what the user asks to an answer: on this machine, as one part of many, or on Slurm.

namespace astra::search::design {

/// The flags of `optimize cluster`. The space, the table and the parts are given as for a sweep.
struct Request : sweep::Request {
  std::vector<std::string> workloads;  ///< None if a scenario names it.
  std::vector<double> weights;         ///< None, or one for each workload.
  Objective objective = Objective::step_time;
  std::optional<double> budget;
  std::optional<double> power;
  std::vector<std::string> free;
  std::uint32_t top = 4;  ///< How many designs to report: the winner and its rivals.
  double memory_reserve = 0;
  double work_limit = SearchOptions{}.work_limit;
  std::optional<std::string> output;
};

/// What one call of the command did. It has an answer, unless it ran one part or submitted jobs.
struct Outcome {
  sweep::Study space;
  std::vector<std::string> chosen_space;  ///< The texts of --vary, if the user gave none.
  std::optional<Answer> answer;
  /// By workload: the flags that run it on the winner, apart from those of its plan.
  std::vector<std::vector<simulation::Option>> winner_settings;
  std::optional<sweep::Submission> submission;
  double part_work = 0;
  Warnings warnings;
};

/// Runs the search. The fixed values of `space` hold the settings, and no flag of the request.
/// `command` says what the space's names mean.
[[nodiscard]] Outcome run_request(const Request& request, sweep::Study space,
                                  const simulation::CommandForm& command,
                                  const simulation::Arguments& arguments);

}  // namespace astra::search::design
