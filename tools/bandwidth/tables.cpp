#include "tools/bandwidth/tables.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace astra::bandwidth {
namespace {

std::string format_gain(const Design& design, const Design& base) {
  const std::optional<double> gain = design.gain_over(base);
  return gain ? format_ratio(*gain) : "-";
}

}  // namespace

std::string describe_study(const Study& study) {
  std::vector<std::string> names;
  names.reserve(study.demands.size());
  for (const Demand& demand : study.demands) {
    names.push_back(demand.weight == 1 ? demand.name
                                       : fmt::format("{:g} x {}", demand.weight, demand.name));
  }
  std::int64_t npus = 1;
  for (const DimensionSpec& dimension : study.settings.cluster.network.dimensions) {
    npus *= dimension.size;
  }
  return fmt::format("{} on {} of {}", fmt::join(names, " + "), counted(npus, "NPU"),
                     study.settings.cluster.name);
}

std::string describe_goal(const Study& study) {
  return fmt::format(
      "{}, with the loop {}",
      study.problem.objective == Objective::time ? "least time" : "most performance per cost",
      study.loop);
}

std::string describe_proof(const Allocation& allocation) {
  return fmt::format("by the formula, no allowed split beats the optimum by more than {:.1e} of it",
                     std::max(allocation.gap, 1e-13));
}

std::string describe_refinement(const Study& study, const Allocation& allocation) {
  if (!allocation.refined) return {};
  const auto score = [&](const Design& design) {
    return study.problem.score(design.split, design.nanoseconds());
  };
  const double gain = 1 - (score(*allocation.refined) / score(allocation.optimum));
  const std::string work = counted(static_cast<std::int64_t>(allocation.simulations), "simulation");
  if (gain == 0) return fmt::format("{} found nothing better than the formula's optimum", work);
  return fmt::format("{} took {:.2f}% off the simulated {} of the formula's optimum", work,
                     100 * gain,
                     study.problem.objective == Objective::time ? "time" : "time x cost");
}

std::string format_nanoseconds(double nanoseconds) {
  constexpr double kWithinTime = 1e15;
  return nanoseconds < kWithinTime ? format_time(from_picoseconds(nanoseconds * 1e3))
                                   : fmt::format("{:.3g} s", nanoseconds / 1e9);
}

std::string format_rate(double gigabytes_per_second) {
  const bool is_small = gigabytes_per_second > 0 && gigabytes_per_second < 0.1;
  return is_small ? fmt::format("{:.2g}", gigabytes_per_second)
                  : fmt::format("{:.2f}", gigabytes_per_second);
}

std::string format_price(double dollars) { return to_string({dollars, Quantity::Unit::dollars}); }

std::string format_ratio(double ratio) { return fmt::format("{:.3f}x", ratio); }

std::vector<TableRow> design_table(const Study& study, const Allocation& allocation) {
  std::vector<TableRow> rows{{"GB/s for each NPU"}};
  std::vector<const Design*> designs;
  const auto add_column = [&](std::string name, const Design& design) {
    rows[0].push_back(std::move(name));
    designs.push_back(&design);
  };
  add_column("equal split", allocation.equal);
  if (allocation.given) add_column("as given", *allocation.given);
  add_column("optimum", allocation.optimum);
  if (allocation.refined) add_column("refined", *allocation.refined);

  const auto add_row = [&](std::string label, const auto& cell) {
    TableRow& row = rows.emplace_back(TableRow{std::move(label)});
    for (const Design* design : designs) row.push_back(cell(*design));
  };
  const Problem& problem = study.problem;
  for (std::size_t index = 0; index < problem.size(); ++index) {
    const DimensionSpec& dimension = study.settings.cluster.network.dimensions[index];
    add_row(fmt::format("  {}, {} of {}", problem.label(index), name_of(dimension.shape, kShapes),
                        dimension.size),
            [&](const Design& design) { return format_rate(design.split[index]); });
  }
  add_row("  In all", [](const Design& design) { return format_rate(design.total()); });
  if (!std::ranges::all_of(designs, &Design::allowed)) {
    add_row("Meets the constraints",
            [](const Design& design) { return design.allowed ? "yes" : "no"; });
  }
  add_row("Time by the formula",
          [](const Design& design) { return format_nanoseconds(design.formula_ns); });
  if (allocation.refined) {
    add_row("Time simulated",
            [](const Design& design) { return format_nanoseconds(design.nanoseconds()); });
  }
  add_row("Speed-up", [&](const Design& design) {
    return format_ratio(design.speedup_over(allocation.equal));
  });
  if (!problem.cost) return rows;
  add_row("Cost", [](const Design& design) { return format_price(*design.dollars); });
  add_row("Performance per cost",
          [&](const Design& design) { return format_gain(design, allocation.equal); });
  return rows;
}

std::vector<TableRow> phase_table(const Study& study, const Allocation& allocation) {
  std::vector<TableRow> rows{{"Phase, by the formula", "time", "limited by"}};
  for (const PhaseLimit& phase : phase_limits(study, allocation.best().split)) {
    std::vector<std::string> labels;
    labels.reserve(phase.limited_by.size());
    for (const std::size_t index : phase.limited_by) labels.push_back(study.problem.label(index));
    rows.push_back({study.demands.size() == 1 ? fmt::format("  {}", phase.name)
                                              : fmt::format("  {}: {}", phase.workload, phase.name),
                    format_nanoseconds(phase.nanoseconds),
                    fmt::to_string(fmt::join(labels, ", "))});
  }
  return rows;
}

std::vector<TableRow> constraint_table(const Allocation& allocation) {
  std::vector<TableRow> rows{{"Constraint", ""}};
  const Split& split = allocation.best().split;
  for (const auto& [text, row] : allocation.constraints) {
    rows.push_back(
        {"  " + text, row.binds(split)
                          ? "binds"
                          : fmt::format("{:.6g} to spare", row.limit - dot(row.factors, split))});
  }
  return rows;
}

std::vector<TableRow> budget_table(std::span<const Allocation> allocations) {
  const Design& first = allocations.front().best();
  std::vector<TableRow> rows{{"Budget"}};
  for (std::size_t index = 0; index < first.split.size(); ++index) {
    rows[0].push_back(fmt::format("B{}", index + 1));
  }
  rows[0].insert(rows[0].end(), {first.simulated_ns ? "simulated" : "time", "speed-up"});
  if (first.dollars) rows[0].insert(rows[0].end(), {"cost", "per cost"});
  for (const Allocation& allocation : allocations) {
    const Design& best = allocation.best();
    TableRow& row = rows.emplace_back(TableRow{to_string(*allocation.budget)});
    for (const double rate : best.split) row.push_back(format_rate(rate));
    row.insert(row.end(), {format_nanoseconds(best.nanoseconds()),
                           format_ratio(best.speedup_over(allocation.equal))});
    if (!best.dollars) continue;
    row.insert(row.end(), {format_price(*best.dollars), format_gain(best, allocation.equal)});
  }
  return rows;
}

}  // namespace astra::bandwidth
