#pragma once

#include <memory>
#include <string>
#include <vector>

#include "search/cluster/search.hpp"
#include "tests/search/plan_cases.hpp"

// Small spaces of small clusters, for the tests of the search for a design.

namespace astra::search::design {

using namespace simulation;

/// Nodes of two NPUs at $1,000 each. A GB/s between nodes costs $10 for each NPU, all in its NIC.
/// Compute is slow enough for a second node to pay.
constexpr std::string_view kSmallShop =
    "cluster.network.nvlink.size=2 cluster.network.rail.topology=switch npus=4 "
    "cluster.prices.npu=1000USD cluster.prices.nic=10USDperGB/s cluster.collectives=auto "
    "plan.global_batch=4 plan.cp=1 plan.micro_batch=1 plan.recompute=none plan.vpp=1 plan.zero=1 "
    "plan.pipeline_schedule=1f1b compute_scale=30 ";

/// The designs that the texts of --vary make of `kSmallShop`, with `fixed` as further settings.
struct SmallSpace {
  explicit SmallSpace(
      const std::vector<std::string>& varied, std::string fixed = "",
      std::vector<std::string_view> workloads = {simulation::parallelism::kTinyDense})
      : more{std::move(fixed)}, models{std::move(workloads)} {
    for (const std::string& text : varied) study.axes.push_back(sweep::parse_vary(text));
  }

  [[nodiscard]] std::vector<Settings> settings_at(std::uint64_t point) const {
    std::string words = std::string{kSmallShop} + more;
    for (const sweep::Given& given : study.givens_at(point)) {
      words += ' ' + given.name + '=' + given.text;
    }
    std::vector<Settings> all;
    all.reserve(models.size());
    for (const std::string_view model : models)
      all.push_back(simulation::parallelism::plan_settings(model, words));
    return all;
  }

  [[nodiscard]] std::shared_ptr<Candidates> candidates(const Goal& goal) const {
    Warnings warnings;
    return std::make_shared<Candidates>(enumerate_designs(
        study, [this](std::uint64_t point) { return settings_at(point); }, goal, 1, no_progress,
        warnings));
  }

  [[nodiscard]] Answer search(const Goal& goal, const SearchOptions& options = {}) const {
    return find_design(candidates(goal), goal, options);
  }

  sweep::Study study;
  std::string more;
  std::vector<std::string_view> models;
};

inline Goal within(double budget, Objective objective = Objective::step_time) {
  return {.measure = {.objective = objective, .weights = {1}}, .budget = budget};
}

inline double best_seconds(const Settings& settings) {
  return to_seconds(parallelism::find_plans(settings, {.wanted = 1}).best.front().second.time);
}

}  // namespace astra::search::design
