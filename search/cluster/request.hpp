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

/// Its space, its table and its parts are given as a sweep's are.
struct Request : sweep::Request {
  std::vector<std::string> workloads;  ///< None if a scenario names it.
  std::vector<double> weights;         ///< None, or one for each workload.
  Objective objective = Objective::step_time;
  std::optional<double> budget;
  std::optional<double> power;
  std::vector<std::string> free;
  std::uint32_t top = 4;  ///< The winner and its rivals.
  double memory_reserve = 0;
  double work_limit = SearchOptions{}.work_limit;
  std::optional<std::string> output;
};

/// It has an answer, unless it is that of a part or was handed to Slurm.
struct Outcome {
  sweep::Study space;
  std::vector<std::string> chosen_space;  ///< The texts of --vary, if the user gave none.
  std::optional<Answer> answer;
  /// By workload: the flags that give it on the winner, but for its plan.
  std::vector<std::vector<simulation::Option>> winner_settings;
  std::optional<sweep::Submission> submission;
  double part_work = 0;
  Warnings warnings;
};

/// `space` has the settings among its fixed values, and no flag of the request. `command` says what
/// its names mean.
[[nodiscard]] Outcome run_request(const Request& request, sweep::Study space,
                                  const simulation::CommandForm& command,
                                  const simulation::Arguments& arguments);

}  // namespace astra::search::design
