#include <algorithm>
#include <numeric>

#include "tools/html/plot.hpp"
#include "tools/synthesis/report.hpp"

namespace astra::tools::synthesis {

using collectives::synthesis::Move;

namespace {

constexpr std::size_t kSlices = 96;
constexpr std::size_t kMostLinksShown = 32;

/// For each equal slice of the schedule's time, the share of it in which some links are busy.
class Occupancy {
 public:
  Occupancy(Time makespan, std::size_t links)
      : slice_{to_seconds(makespan) / kSlices}, weight_{1.0 / static_cast<double>(links)} {}

  void add(Time start, Time end) {
    const double from = to_seconds(start) / slice_;
    const double to = to_seconds(end) / slice_;
    for (auto at = static_cast<std::size_t>(from); at < kSlices && static_cast<double>(at) < to;
         ++at) {
      const auto edge = static_cast<double>(at);
      shares_[at] += weight_ * (std::min(to, edge + 1) - std::max(from, edge));
    }
  }

  [[nodiscard]] std::span<const double> shares() const { return shares_; }
  [[nodiscard]] double mean() const {
    return std::accumulate(shares_.begin(), shares_.end(), 0.0) / kSlices;
  }

  [[nodiscard]] Series series(std::string name, Hue hue) const {
    Series line{std::move(name), std::vector<PlotPoint>(kSlices + 1), hue, Series::Style::steps};
    for (std::size_t at = 0; at <= kSlices; ++at) {
      line.points[at] = {static_cast<double>(at) * slice_,
                         std::min(shares_[std::min(at, kSlices - 1)], 1.0)};
    }
    return line;
  }

 private:
  double slice_;
  double weight_;
  std::array<double, kSlices> shares_{};
};

Html use_over_time(const collectives::synthesis::Solution& solution) {
  const collectives::synthesis::Timetable& timetable = solution.timetable;
  Occupancy all{solution.time, timetable.links.size()};
  Occupancy summing = all;
  for (const Move& move : timetable.moves) {
    all.add(move.start, timetable.end(move));
    if (move.reduces != 0) summing.add(move.start, timetable.end(move));
  }
  std::vector<Series> series{all.series("", Hue::blue)};
  if (timetable.task.kind == CollectiveKind::all_reduce) {
    series = {summing.series("With partial sums", Hue::orange), all.series("In all", Hue::blue)};
  }
  return plot({.label = "Time", .unit = PlotAxis::Unit::seconds, .from_zero = true},
              {.label = "Links in use", .unit = PlotAxis::Unit::share, .from_zero = true}, series) +
         note(fmt::format("On average {} of the links are in use.", format_share(all.mean())));
}

Html rivals_chart(const simulation::synthesis::Comparison& comparison) {
  const auto bar = [&](const char* label, Time time, Hue hue = Hue::grey) {
    return Bar{label, to_seconds(time), format_time(time), hue};
  };
  return bar_chart(std::array{bar("Synthesised", comparison.synthesized, Hue::blue),
                              bar("Best built-in", comparison.best.time),
                              bar("Ring", comparison.ring.time),
                              bar("Direct", comparison.direct.time)}) +
         note("Simulated, where a link is free again before the latency has passed.");
}

}  // namespace

Html draw_use(const simulation::synthesis::Answer& answer) {
  return columns(panel("Links in use over time", use_over_time(answer.made.solution)) +
                 panel("Beside the built-in algorithms",
                       answer.comparison ? rivals_chart(*answer.comparison) : Html{}));
}

// The busiest link, the idlest, and an even choice of those between.
Html draw_links(const simulation::synthesis::Answer& answer) {
  const collectives::synthesis::Timetable& timetable = answer.made.solution.timetable;
  const std::size_t links = timetable.links.size();
  std::vector<Time> busy(links);
  for (const Move& move : timetable.moves) busy[move.link] += timetable.links[move.link].duration;
  std::vector<std::uint32_t> ranked(links);
  std::iota(ranked.begin(), ranked.end(), 0U);
  std::ranges::stable_sort(ranked, std::greater{}, [&](std::uint32_t link) { return busy[link]; });

  std::vector<std::uint32_t> shown(std::min(links, kMostLinksShown));
  std::vector<std::uint32_t> row_of(links, kNone);
  for (std::uint32_t row = 0; row < shown.size(); ++row) {
    shown[row] = ranked[row * (links - 1) / (shown.size() - 1)];
    row_of[shown[row]] = row;
  }
  std::vector<Occupancy> rows(shown.size(), {answer.made.solution.time, 1});
  for (const Move& move : timetable.moves) {
    if (row_of[move.link] != kNone) rows[row_of[move.link]].add(move.start, timetable.end(move));
  }
  Html cells;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const collectives::synthesis::TimedLink& link = timetable.links[shown[row]];
    cells += html("<span>{} → {}</span>{}<b>{}</b>", index_of(answer.npus[link.src]),
                  index_of(answer.npus[link.dst]), heat_strip(rows[row].shares(), {}),
                  format_share(rows[row].mean()));
  }
  return html(R"(<div class="bars lanes">{}</div>)", cells) + HeatScale{}.key("Time in use") +
         note(fmt::format(
             "{} of the {} links, from the busiest to the idlest. Time runs to the right.",
             shown.size() == links ? "All" : format_count(std::ssize(shown)),
             format_count(std::ssize(timetable.links))));
}

}  // namespace astra::tools::synthesis
