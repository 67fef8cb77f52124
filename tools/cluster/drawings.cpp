#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "tools/cluster/report.hpp"
#include "tools/cluster/words.hpp"
#include "tools/explain/parts.hpp"
#include "tools/html/plot.hpp"

namespace astra::tools::design {

using search::design::Answer;
using search::design::Candidate;
using search::design::Finalist;
using search::design::Outcome;

namespace {

/// Designs that score up to this much more than the winner are drawn again, closer.
constexpr double kNearTheWinner = 1.1;

/// Plots time against cost for the designs whose time is at most `longest`.
Html time_against_cost(const Outcome& outcome, double longest) {
  const Answer& answer = *outcome.answer;
  const search::design::Measure measure = answer.goal.measure.time_alone();
  const bool in_days = measure.objective == search::design::Objective::time_to_train;
  enum : std::uint8_t { others, beyond, front, rivals, winner };
  std::vector<Series> series{{"Simulated", {}, Hue::grey, Series::Style::dots},
                             {"Over a limit", {}, Hue::red, Series::Style::dots},
                             {"The front", {}, Hue::blue, Series::Style::steps},
                             {"Rivals", {}, Hue::orange, Series::Style::dots},
                             {"The winner", {}, Hue::green, Series::Style::dots}};
  const auto add = [&](std::size_t kind, const Candidate& design, std::string label = "") {
    const double time = design.score(measure);
    if (time > longest || time == search::design::kUnlimited) return;
    series[kind].points.push_back(
        {design.bill.dollars, time,
         fmt::format("{}: {}, {}", name_design(outcome, design),
                     in_days ? unit::days.format(time) : format_seconds(time),
                     format_dollars(design.bill.dollars)),
         std::move(label)});
  };
  for (const Candidate& design : *answer.candidates) {
    if (&design == answer.winner.design ||
        std::ranges::count(answer.rivals, &design, &Finalist::design) > 0) {
      continue;
    }
    add(design.bill.is_within(answer.goal) ? others : beyond, design);
  }
  for (const Candidate* design : answer.front) add(front, *design);
  for (std::size_t at = 0; at < answer.rivals.size(); ++at) {
    add(rivals, *answer.rivals[at].design, std::to_string(at + 2));
  }
  add(winner, *answer.winner.design, "1");
  std::erase_if(series, [](const Series& one) { return one.points.empty(); });
  return plot({"Cost", PlotAxis::Unit::dollars},
              in_days ? PlotAxis{"Days to train"} : PlotAxis{"Step time", PlotAxis::Unit::seconds},
              series);
}

}  // namespace

Html draw_front(const Outcome& outcome) {
  const Answer& answer = *outcome.answer;
  const search::design::Measure measure = answer.goal.measure.time_alone();
  const double near = kNearTheWinner * answer.winner.design->score(measure);
  Html panels = panel("Time against cost", time_against_cost(outcome, search::design::kUnlimited));
  const auto is_near = [&](const Candidate& design) { return design.score(measure) <= near; };
  if (!is_near(*answer.front.front()) && std::ranges::count_if(*answer.candidates, is_near) > 1) {
    panels += panel("Near the winner", time_against_cost(outcome, near));
  }
  return columns(panels);
}

Html draw_rivals(const Outcome& outcome) {
  const Answer& answer = *outcome.answer;
  const auto breakdown = [&](const Finalist& finalist) {
    return parts_bar(weighted_breakdown(finalist, answer.goal.measure), kRankParts);
  };
  std::vector<Bar> deficits;
  Html steps = panel("1. The winner", breakdown(answer.winner));
  for (const Finalist& rival : answer.rivals) {
    const std::string name = fmt::format("{}. {}", deficits.size() + 2,
                                         name_design(outcome, *rival.design, answer.winner.design));
    const double deficit = deficit_of(*rival.design, answer);
    deficits.push_back({name, deficit, format_signed_share(deficit), Hue::orange});
    steps += panel(name, breakdown(rival));
  }
  const double high = range_of_winner(answer).second;
  deficits.push_back({"The prediction interval", high, format_signed_share(high), Hue::grey});
  return panel("How far each is behind", bar_chart(deficits)) + columns(steps) +
         note(answer.winner.results.size() > 1
                  ? "The weighted mean of the workloads' steps, on the busiest rank of each."
                  : "A step on the busiest rank.");
}

Html draw_margins(const Outcome& outcome) {
  std::vector<Bar> falls;
  std::vector<Bar> rises;
  for (const search::design::PriceMargin& margin : outcome.answer->margins) {
    const auto bar = [&](const std::optional<search::design::PriceChange>& change, double last,
                         Hue hue) {
      const double move = (change ? change->factor : last) - 1;
      const bool is_exact = move == -1 || (change && change->is_certain);
      return Bar{std::string{search::design::name_of_part(margin.part)},
                 std::min(std::abs(move), 1.0),
                 (is_exact ? "" : "at least ") + format_signed_share(move), hue};
    };
    falls.push_back(bar(margin.fall, 0, Hue::blue));
    rises.push_back(bar(margin.rise, search::design::kHighestPriceFactor, Hue::orange));
  }
  return columns(panel("How far each price may fall", bar_chart(falls)) +
                 panel("How far each price may rise", bar_chart(rises)));
}

}  // namespace astra::tools::design
