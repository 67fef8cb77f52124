#include "tools/bandwidth/report.hpp"

#include <algorithm>

namespace astra::tools::bandwidth {

using search::bandwidth::Allocation;
using search::bandwidth::Demand;
using search::bandwidth::Design;
using search::bandwidth::Quantity;
using search::bandwidth::Study;

namespace {

/// A bandwidth without its unit, which the table has above it.
constexpr FactUnit kShareOfRate{"GB/s", [](double rate) {
                                  return rate > 0 && rate < 0.1 ? fmt::format("{:.2g}", rate)
                                                                : fmt::format("{:.2f}", rate);
                                }};
constexpr FactUnit kGain{"ratio", [](double ratio) { return fmt::format("{:.3f}x", ratio); }};

std::string symbol_of(std::size_t dimension) { return "B" + std::to_string(dimension + 1); }

/// "step.txt on 512 NPUs of net.yml"
std::string describe_study(const Study& study) {
  const auto name = [](const Demand& demand) {
    return demand.weight == 1 ? demand.name : fmt::format("{:g} x {}", demand.weight, demand.name);
  };
  std::int64_t npus = 1;
  for (const topologies::DimensionSpec& dimension : study.settings.cluster.network.dimensions) {
    npus *= dimension.size;
  }
  return fmt::format("{} on {} of {}", fmt::join(each(study.demands, name), " + "),
                     counted(npus, "NPU"), study.settings.cluster.name);
}

std::string describe_refinement(const Study& study, const Allocation& allocation) {
  const auto score = [&](const Design& design) {
    return study.problem.score(design.split, design.nanoseconds());
  };
  const double gain = 1 - (score(*allocation.refined) / score(allocation.optimum));
  const std::string work = counted(static_cast<std::int64_t>(allocation.simulations), "simulation");
  if (gain < 0) {
    return fmt::format("{} found the optimum flat, and moved to the cheapest or the nearest split",
                       work);
  }
  if (gain == 0) return fmt::format("{} found nothing better than the formula's optimum", work);
  return fmt::format(
      "{} took {:.2f}% off the simulated {} of the formula's optimum", work, 100 * gain,
      study.problem.objective == search::bandwidth::Objective::time ? "time" : "time x cost");
}

Facts allocation_facts(const Allocation& allocation) {
  const Design& best = allocation.best();
  const Design& equal = allocation.equal;
  const auto& budget = allocation.budget;
  const auto budget_in = [&](Quantity::Unit kind) {
    return budget && budget->unit == kind ? Datum(budget->value) : Datum(nullptr);
  };
  Facts facts{
      {"budget_GBps", "budget of bandwidth", budget_in(Quantity::Unit::gigabytes_per_second)},
      {"budget_dollars", "budget of cost", budget_in(Quantity::Unit::dollars)},
      {"budget", budget ? search::bandwidth::to_string(*budget) : "", unit::number},
      {"bandwidths_GBps", "bandwidth by dimension", best.split},
      {"time_ns", "time", best.nanoseconds()},
      {"cost_dollars", "cost", or_null(best.dollars)},
      // The solver's gap is a share of the answer, and every command gives one of the bound.
      {"optimality_gap", "most that the optimum is above its bound",
       allocation.gap / (1 - allocation.gap), unit::share},
      {"optimum_formula_time_ns", "the optimum's time by the formula",
       allocation.optimum.formula_ns},
      {"optimum_simulated_time_ns", "the optimum's time simulated",
       or_null(allocation.optimum.simulated_ns)},
      {"equal_time_ns", "time of the equal split", equal.nanoseconds()},
      {"equal_cost_dollars", "cost of the equal split", or_null(equal.dollars)},
      {"speedup_over_equal", "speed-up", best.speedup_over(equal), kGain},
      {"perf_per_cost_gain", "performance per cost", or_null(best.gain_over(equal)), kGain},
      {"simulations", "simulations", allocation.simulations},
      {"plan_searches", "searches for plans at other splits", allocation.plan_searches}};
  for (std::size_t index = 0; index < best.split.size(); ++index) {
    facts.emplace_back(symbol_of(index), best.split[index], kShareOfRate);
  }
  return facts;
}

Facts design_facts(const Study& study, std::string_view name, const Design& design,
                   const Design& equal) {
  Facts facts{{"GB/s for each NPU", name}};
  for (std::size_t index = 0; index < study.problem.size(); ++index) {
    const topologies::DimensionSpec& dimension = study.settings.cluster.network.dimensions[index];
    facts.emplace_back(fmt::format("  {}, {} of {}", study.problem.label(index),
                                   name_of(dimension.shape, topologies::kShapes), dimension.size),
                       design.split[index], kShareOfRate);
  }
  return facts + Facts{{"  In all", design.total(), kShareOfRate},
                       {"bandwidths_GBps", "bandwidth by dimension", design.split},
                       {"workloads", "workloads, with their plans",
                        each(design.study->demands, [](const Demand& one) { return one.name; })},
                       {"meets_constraints", "meets the constraints", design.allowed},
                       {"formula_time_ns", "time by the formula", design.formula_ns},
                       {"simulated_time_ns", "time simulated", or_null(design.simulated_ns)},
                       {"speed-up", design.speedup_over(equal), kGain},
                       {"cost_dollars", "cost", or_null(design.dollars)},
                       {"performance per cost", design.gain_over(equal), kGain}};
}

void add_splits(Report& report, const Study& study, const Allocation& last) {
  Facts splits;
  Rows rows;
  const auto add = [&](const char* key, const char* name, const Design& design) {
    splits.emplace_back(key, name,
                        rows.emplace_back(design_facts(study, name, design, last.equal)));
  };
  add("equal", "equal split", last.equal);
  if (last.given) add("given", "as given", *last.given);
  if (last.fixed_plan) add("fixed_plan", "fixed plan", *last.fixed_plan);
  add("optimum", "optimum", last.optimum);
  if (last.refined) add("refined", "refined", *last.refined);
  report.add({{"splits", "splits", splits, Fact::Role::detail}});
  report.show(rows, {.transposed = true});
  if (!last.fixed_plan) return;
  report.line(
      "Fixed plan",
      "the optimum for the cluster's own plans, which do worse: {splits.fixed_plan.workloads}");
}

void add_limits(Report& report, const Study& study, const Allocation& last) {
  const search::bandwidth::Split& split = last.best().split;
  const std::vector<double> values = study.problem.time.values(split);
  const auto workload = [&](const Demand& demand) {
    return Facts{{"name", "workload", demand.name},
                 {"weight", "weight", demand.weight},
                 {"formula_time_ns", "time by the formula", demand.time.at(split, values)}};
  };
  const auto phase = [&](const search::bandwidth::PhaseLimit& limit) {
    const auto label = [&](std::size_t index) { return study.problem.label(index); };
    return Facts{{"workload", "workload", limit.workload},
                 {"name", "phase", limit.name},
                 {"formula_time_ns", "time", limit.nanoseconds},
                 {"traffic_bytes", "traffic by dimension", limit.bytes},
                 {"limited_by", "limited by",
                  Datum(each(limit.limited_by, symbol_of))
                      .shown_as(Datum(each(limit.limited_by, label)).for_people())}};
  };
  const auto constraint = [&](const search::bandwidth::Constraint& one) {
    const bool binds = one.row.binds(split);
    const double slack = binds ? 0 : one.row.limit - search::bandwidth::dot(one.row.factors, split);
    return Facts{{"text", "constraint", one.text},
                 {"binds", "binds", binds},
                 {"slack", "to spare", Datum(slack).shown_as(fmt::format("{:.6g}", slack))}};
  };
  report.add(
      {{"workloads", "workloads", each(study.demands, workload)},
       {"phases", "communication", each(search::bandwidth::phase_limits(study, split), phase)},
       {"constraints", "constraints", each(last.constraints, constraint)}});
  report.show("phases", {.title = "Phase, by the formula",
                         .columns = {"name", "workload=" + study.demands.front().name,
                                     "formula_time_ns", "limited_by"}});
  report.show("constraints", {.title = "Constraint", .columns = {"text", "binds", "slack=0"}});
}

}  // namespace

Report bandwidth_report(const std::shared_ptr<const Study>& study,
                        const std::shared_ptr<const std::vector<Allocation>>& all) {
  const Allocation& last = all->back();
  const search::bandwidth::Problem& problem = study->problem;
  Report report{.title = describe_study(*study), .facts = allocation_facts(last)};
  report.add(
      {{"objective", "objective", name_of(problem.objective, search::bandwidth::kObjectives)},
       {"dimensions", "dimensions", problem.names},
       {"curve", "the best split for each budget", each(*all, allocation_facts)}});
  report.tile("time_ns", last.best().simulated_ns ? "simulated" : "by the formula");
  report.tile("speedup_over_equal", "over the equal split");
  if (last.best().dollars) report.tile("cost_dollars", "{equal_cost_dollars} split equally");
  if (last.best().gain_over(last.equal)) report.tile("perf_per_cost_gain", "over the equal split");

  report.line("Goal", "{}, with the loop {}",
              problem.objective == search::bandwidth::Objective::time ? "least time"
                                                                      : "most performance per cost",
              study->loop);
  if (all->size() > 1) {
    TableView view{.columns = {"budget"}};
    for (std::size_t index = 0; index < problem.size(); ++index) {
      view.columns.push_back(symbol_of(index));
    }
    view.columns.insert(view.columns.end(),
                        {"time_ns", "speedup_over_equal", "cost_dollars", "perf_per_cost_gain"});
    report.draw("The best split for each budget", drawing_of(draw_budgets, study, all));
    report.show("curve", view);
  }
  report.draw("The split", drawing_of(draw_split, study, all));
  report.line("Budget", "{budget}");
  add_splits(report, *study, last);
  add_limits(report, *study, last);
  report.line("Proof", "by the formula, no allowed split beats the optimum by more than {} of it",
              fmt::format("{:.1e}", std::max(last.gap, 1e-13)));
  if (last.refined) {
    report.line("Refinement", "{}", describe_refinement(*study, last));
  } else {
    report.next("--effort normal simulates this split, and refines it");
  }
  return report;
}

}  // namespace astra::tools::bandwidth
