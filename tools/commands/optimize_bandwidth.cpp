#include <algorithm>
#include <set>

#include "astra_core/io/file.hpp"
#include "search/bandwidth/simulated/scaling.hpp"
#include "search/sweep/values.hpp"
#include "simulation/analysis/stall.hpp"
#include "tools/bandwidth/report.hpp"
#include "tools/command.hpp"
#include "tools/search_flags.hpp"
#include "validation/calibration.hpp"

namespace astra::tools {

namespace {

struct BandwidthRequest : search::bandwidth::Request {
  std::optional<std::string> output;
};

/// Reads every --budget, each of which is a list of values and ranges.
void read_budgets(BandwidthRequest& request, const Value& lists, Reading& /*reading*/) {
  using search::bandwidth::Quantity;
  constexpr std::uint64_t kMostBudgets = 1000;
  search::sweep::Values texts;
  for (const Value& item : split_items(lists)) {
    texts.add_value_or_range(item.field());
    if (texts.size() <= kMostBudgets) continue;
    item.field().refuse("makes too many budgets", fmt::format("the limit is {}", kMostBudgets));
  }
  std::set<search::bandwidth::Quantity> budgets;
  for (std::uint64_t index = 0; index < texts.size(); ++index) {
    const std::string text = texts[index];
    const Field field{text, "--budget"};
    if (search::bandwidth::unit_in(text) == search::bandwidth::Quantity::Unit::none) {
      field.refuse("has no unit of bandwidth or cost",
                   "write 500GB/s or 4Tb/s for an NPU's total bandwidth, or 2e6USD for the cost");
    }
    const search::bandwidth::Quantity budget = search::bandwidth::parse_quantity(field);
    if (!budgets.empty() && budget.unit != budgets.begin()->unit) {
      field.refuse("is not of the same kind as the first", "give only bandwidths, or only dollars");
    }
    budgets.insert(budget);
  }
  request.budgets.assign(budgets.begin(), budgets.end());
}

void check_one_for_each_workload(const BandwidthRequest& request, std::string_view flag,
                                 std::size_t count) {
  const std::size_t workloads = std::max<std::size_t>(request.workloads.size(), 1);
  if (count == 0 || count == workloads) return;
  throw simulation::UsageError{
      fmt::format("there are {} of --{} and {} of --workload", count, flag, workloads),
      fmt::format("give each workload its --{}, in the same order", flag)};
}

Report answer_bandwidth(const BandwidthRequest& request, const simulation::Arguments& arguments,
                        Warnings warnings) {
  const auto study = kept(search::bandwidth::load_study(request));
  for (const simulation::Settings& source : study->sources)
    simulation::check_outputs(arguments, simulation::input_files(source));
  warnings.add(study->warnings);
  const auto allocations = kept(search::bandwidth::allocate(*study, arguments.progress, warnings));
  if (request.output) {
    simulation::Cluster cluster = study->settings.cluster;
    cluster.network =
        search::bandwidth::with_split(cluster.network, allocations->back().best().split);
    write_file(*request.output,
               "# Written by astra optimize bandwidth.\n" + validation::cluster_file(cluster));
  }
  Report report = bandwidth::bandwidth_report(allocations->back().best().study, allocations);
  report.warnings = std::move(warnings);
  return report;
}

Report run_optimize_bandwidth(const BandwidthRequest& given,
                              const simulation::Arguments& arguments) {
  check_one_for_each_workload(given, "communicator", given.communicators.size());
  check_one_for_each_workload(given, "weight", given.weights.size());
  BandwidthRequest request = given;
  request.settings = arguments.settings;
  request.shared = arguments.shared;
  try {
    return answer_bandwidth(request, arguments, {});
  } catch (const simulation::OrderError&) {
    // A text workload may stall at any split, and all splits must be timed in one order.
    request.settings.push_back({"set", "in_program_order=true"});
    Warnings warnings;
    warnings.add(WarningCode::assumed, std::string{simulation::kProgramOrderWarning});
    return answer_bandwidth(request, arguments, std::move(warnings));
  }
}

}  // namespace

Command optimize_bandwidth_command() {
  using R = BandwidthRequest;
  return make_command(
      {.name = "optimize bandwidth",
       .summary = "Splits each NPU's bandwidth among the network's dimensions, with proof",
       .example = "optimize bandwidth --workload examples/mlp.txt --cluster examples/cluster.yml",
       .topics = {Topic::workload, Topic::trace, Topic::plan, Topic::cluster, Topic::collectives,
                  Topic::simulation},
       .main_table = "curve",
       .accuracy =
           "The proof holds for the formula, which is simpler than the simulation. No split was "
           "measured on hardware, and costs follow the prices that were given."},
      run_optimize_bandwidth,
      {
          {flag("workload", "FILE|MODEL",
                "Any workload that simulate takes, or one of LIBRA's. The time of several is their "
                "weighted sum, and the two kinds do not mix"),
           &R::workloads, flag_codec::kFile},
          {flag("communicator", "FILE",
                "LIBRA's file of group sizes; one for each of its workloads, in the same order"),
           &R::communicators, flag_codec::kFile},
          {flag("weight", "W", "Multiplies a workload's time; one for each workload (default: 1)"),
           &R::weights, codec::kNumber<parse_weight>},
          {flag("network", "FILE",
                "Instead of a cluster: LIBRA's network file, or any that simulate takes"),
           &R::network, flag_codec::kFile},
          {flag("cost-model", "FILE", "LIBRA's prices, in place of the cluster's own"),
           &R::cost_model, flag_codec::kFile},
          {flag("objective", "NAME",
                "perf for the least time, or perf-per-cost for the least time x cost"),
           &R::objective, codec::kChoice<search::bandwidth::kObjectives>},
          {flag("loop", "NAME|EXPRESSION",
                "How the step's parts add up: no_overlap, overlap, or an expression of their sums "
                "and maxima"),
           &R::loop, codec::text},
          {flag("constraint", "TEXT",
                "A linear limit on B1, B2, ... in GB/s, on total or on cost, such as \"B1 + B2 <= "
                "500\". With none, a cluster keeps its total"),
           &R::constraints, codec::text},
          {repeatable(flag(
               "budget", "LIST",
               "An NPU's total, such as 500GB/s, or the most to spend, such as 2e6USD. Several "
               "give a curve: 200GB/s,400GB/s or 100GB/s..1TB/s:100GB/s")),
           read_budgets},
          {flag("effort", "LEVEL",
                "fast solves the formula; normal and high also refine by simulation (default: fast "
                "with a communicator, else normal)"),
           &R::effort, codec::kChoice<kEfforts>},
          {output_flag("output", "FILE",
                       "Writes the result as a cluster file. If the input was --network, simulate "
                       "that file with --grain messages for the same time"),
           &R::output, flag_codec::kFile},
      });
}

}  // namespace astra::tools
