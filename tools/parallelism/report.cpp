#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "tools/explain/parts.hpp"
#include "tools/html/plot.hpp"
#include "tools/output/hardware.hpp"
#include "tools/parallelism/output.hpp"

namespace astra::parallelism {
namespace {

std::string short_name(const Choices& choices) {
  const Split& split = choices.split;
  std::string name = fmt::format("TP {}", split.tp);
  if (split.cp > 1) name += fmt::format(" x CP {}", split.cp);
  name += fmt::format(" x PP {} x DP {}", split.pp, split.dp);
  for (const auto& [label, degree] :
       {std::pair{"EP", split.ep}, {"ETP", split.etp}, {"VPP", choices.vpp}}) {
    if (degree > 1) name += fmt::format(", {} {}", label, degree);
  }
  return choices.data_outermost ? name + ", DP outermost" : name;
}

Html plan_headline(const Found& found) {
  const auto& [plan, trial] = found.best.front();
  return html("<p class=\"answer\">The best plan is <b>{}, micro-batch {}</b>.</p>\n",
              describe_plan(plan), plan.micro_batch) +
         tiles(std::to_array<Tile>({
             {"Step time", format_time(trial.time),
              fmt::format("on {}", counted(plan.ranks(), "NPU"))},
             {"MFU", format_share(trial.throughput.mfu),
              fmt::format("a batch of {} x {} tokens", format_count(plan.global_batch),
                          format_count(plan.seq_len))},
             {"Memory", format_size(trial.peak_memory), "on the fullest NPU"},
             {"Plans searched", format_count(found.plans),
              format_count(std::ssize(found.search.tried)) + " simulated"},
         }));
}

Html breakdowns(const Found& found) {
  Html panels;
  std::size_t place = 0;
  for (const auto& [plan, trial] : found.best) {
    panels += panel(fmt::format("{}. {}", ++place, short_name(trial.choices)),
                    parts_bar(trial.breakdown, kRankParts));
  }
  return columns(panels) + note("On the busiest rank. Idle time is mostly the pipeline's bubble.");
}

Html contenders_view(const Found& found) {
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
                       name_of(trial.choices.recompute, kRecomputations),
                       name_of(trial.choices.zero, kZeroStages), format_time(trial.time),
                       format_size(trial.peak_memory))});
    }
    return plot(across, {"Step time", PlotAxis::Unit::seconds}, series);
  };
  return columns(
             panel("Time against memory",
                   scatter({"Memory of the fullest NPU", PlotAxis::Unit::bytes},
                           [](const TriedPlan& trial) {
                             return static_cast<double>(trial.peak_memory.count);
                           })) +
             panel("Time against its lower bound",
                   scatter({"Lower bound", PlotAxis::Unit::seconds},
                           [](const TriedPlan& trial) { return to_seconds(trial.lower_bound); }))) +
         note(search_sentence(found));
}

}  // namespace

Page answer_page(const Answer& answer) {
  const Found& found = answer.found;
  Html commands;
  for (const auto& [plan, trial] : found.best)
    commands += html("<pre>{}</pre>\n", simulate_line(answer, plan));
  return {"Plans for " + title(answer),
          plan_headline(found) + section("The best plans", html_table(plan_rows(found), ">")) +
              section("Where the time goes", breakdowns(found)) +
              section("Close contenders", contenders_view(found)) +
              section("To simulate them", commands) +
              section("The cluster", html("<pre>{}</pre>\n", hardware_table(answer.cluster)))};
}

}  // namespace astra::parallelism
