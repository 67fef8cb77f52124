#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "astra_core/effort.hpp"
#include "search/bandwidth/problem/loop.hpp"
#include "search/bandwidth/problem/problem.hpp"
#include "search/bandwidth/problem/quantity.hpp"
#include "simulation/settings/resolve.hpp"

// From what the user asks to all that a solve needs.

namespace astra::search::bandwidth {

class Testbed;

/// The flags of `optimize bandwidth`.
struct Request {
  std::vector<simulation::Option> settings;  ///< Without --network and --workload.
  std::optional<std::string> network;
  std::optional<std::string> cost_model;
  std::vector<std::string> workloads;      ///< None if a scenario names it.
  std::vector<std::string> communicators;  ///< None, or one for each workload.
  std::vector<double> weights;             ///< None, or one for each workload.
  std::string loop = "no_overlap";
  Objective objective = Objective::time;
  std::vector<std::string> constraints;
  std::vector<Quantity> budgets;   ///< Rising, and of one unit.
  std::optional<Effort> effort;    ///< By default, fast with communicators and normal without.
  SharedInputs* shared = nullptr;  ///< As in `Settings`.
};

/// What one workload asks of the network.
struct Demand {
  /// A layer, which runs in turn with the others; or the work of the ranks that share a program,
  /// which runs beside that of the others.
  struct Segment {
    std::vector<Amount> amounts;
    Sum time;
  };

  std::string name;
  double weight = 1;
  const Vocabulary* vocabulary = nullptr;
  bool in_turn = false;  ///< Whether the segments are layers.
  std::vector<Segment> segments;
  Sum time;
  std::shared_ptr<const Testbed> testbed;  ///< Null for LIBRA's layers at the effort `fast`.
  bool has_open_plan = false;  ///< Whether it is a model whose plan may change with the split.
};

/// Returns the plan for the first job of `Study::sources[source]`, whose cluster has another split
/// in `settings`.
using PlanFinder =
    std::function<workloads::Plan(std::size_t source, const simulation::Settings& settings)>;

/// A request with all its files read: the workloads' demands, and the problem that they make.
struct Study {
  simulation::Settings settings;  ///< The settings of the first workload.
  std::optional<Split> given;     ///< The network's own split, if its file has bandwidths.
  std::vector<Demand> demands;
  std::string loop;
  Problem problem;  ///< Without constraints, which vary with the budget.
  std::vector<std::string> constraints;
  std::vector<Quantity> budgets;  ///< Rising, and of one unit.
  Effort effort = Effort::fast;   ///< At `fast`, the formula alone is solved.
  /// The settings of each workload. Together they name every file that is read.
  std::vector<simulation::Settings> sources;
  PlanFinder find_plan;
  Warnings warnings;
};

[[nodiscard]] Study load_study(const Request& request);

/// A study of models on one cluster, without a cost. `find_plan` also gives their first plans.
[[nodiscard]] Study study_of_models(std::vector<simulation::Settings> sources,
                                    std::span<const double> weights, PlanFinder find_plan);

/// The study with the plans that are best at this split.
[[nodiscard]] Study replanned(Study study, const Split& split);

}  // namespace astra::search::bandwidth
