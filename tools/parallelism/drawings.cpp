#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "tools/explain/parts.hpp"
#include "tools/html/plot.hpp"
#include "tools/parallelism/report.hpp"

namespace astra::tools::parallelism {

using simulation::parallelism::TriedPlan;

namespace {

std::string short_name(const simulation::parallelism::Choices& choices) {
  const simulation::parallelism::Split& split = choices.split;
  std::string name = fmt::format("TP {}", split.tp);
  if (split.cp > 1) name += fmt::format(" x CP {}", split.cp);
  name += fmt::format(" x PP {} x DP {}", split.pp, split.dp);
  for (const auto& [label, degree] :
       {std::pair{"EP", split.ep}, {"ETP", split.etp}, {"VPP", choices.vpp}}) {
    if (degree > 1) name += fmt::format(", {} {}", label, degree);
  }
  if (choices.schedule != simulation::parallelism::Choices{}.schedule) {
    name += fmt::format(", {}", name_of(choices.schedule, workloads::kPipelineSchedules));
  }
  if (choices.recomputes_some_layers()) {
    name += fmt::format(", {}/{} of the layers recomputed", choices.recomputed_eighths,
                        simulation::parallelism::kAllEighths);
  }
  if (choices.shard_size > 0) name += fmt::format(", shard size {}", choices.shard_size);
  if (choices.offload != 0)
    name += fmt::format(", {} offloaded", workloads::describe_offloads(choices.offload));
  return choices.data_outermost ? name + ", DP outermost" : name;
}

}  // namespace

Html draw_breakdowns(const search::parallelism::Found& found) {
  Html panels;
  std::size_t place = 0;
  for (const auto& [plan, trial] : found.best) {
    panels += panel(fmt::format("{}. {}", ++place, short_name(trial.choices)),
                    parts_bar(trial.breakdown, kRankParts));
  }
  return columns(panels) + note("On the busiest rank. Idle time is mostly the pipeline's bubble.");
}

Html draw_contenders(const search::parallelism::Found& found) {
  if (found.search.tried.size() < 2) return {};
  const auto scatter = [&](const PlotAxis& across, const auto& value) {
    std::vector<Series> series{{"Others that were simulated", {}, Hue::grey, Series::Style::dots},
                               {"The best plans", {}, Hue::blue, Series::Style::dots}};
    for (const TriedPlan& trial : found.search.tried) {
      const bool leads = std::ranges::any_of(
          found.best, [&](const auto& entry) { return entry.second.choices == trial.choices; });
      series[leads ? 1 : 0].points.push_back(
          {value(trial), to_seconds(trial.time),
           fmt::format("{}, micro-batch {}, recomputation {}, ZeRO {}: {}, {}",
                       short_name(trial.choices), trial.choices.micro_batch,
                       name_of(trial.choices.recompute, workloads::kRecomputations),
                       name_of(trial.choices.zero, workloads::kZeroStages), format_time(trial.time),
                       format_size(trial.peak_memory))});
    }
    return plot(across, {"Step time", PlotAxis::Unit::seconds}, series);
  };
  return columns(
      panel("Time against memory", scatter({"Memory of the fullest NPU", PlotAxis::Unit::bytes},
                                           [](const TriedPlan& trial) {
                                             return static_cast<double>(trial.peak_memory.count);
                                           })) +
      panel("Time against its lower bound",
            scatter({"Lower bound", PlotAxis::Unit::seconds},
                    [](const TriedPlan& trial) { return to_seconds(trial.lower_bound); })));
}

}  // namespace astra::tools::parallelism
