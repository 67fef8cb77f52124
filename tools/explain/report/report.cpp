#include "tools/explain/report/report.hpp"

#include <map>
#include <tuple>

#include "tools/explain/parts.hpp"
#include "tools/explain/report/network_view.hpp"
#include "tools/explain/report/packets_view.hpp"
#include "tools/explain/report/timeline_view.hpp"

namespace astra::tools {

using simulation::NamedTime;
using simulation::Result;

namespace {

constexpr std::size_t kBarsShown = 6;
constexpr std::size_t kRowsShown = 12;

std::string time_and_share(Time part, Time whole) {
  return fmt::format("{} ({})", format_time(part), format_share(time_ratio(part, whole)));
}

/// Traces number their groups, and a bare number would read as a figure.
std::string group_label(const std::string& name) {
  return name.find_first_not_of("0123456789") == std::string::npos ? "group " + name : name;
}

Html longest_bars(std::string_view heading, std::span<const NamedTime> times, Time step, Hue hue) {
  std::vector<Bar> bars;
  Time rest{};
  for (const auto& [name, time] : times) {
    if (bars.size() < kBarsShown) {
      bars.push_back({name, to_seconds(time), time_and_share(time, step), hue});
    } else {
      rest += time;
    }
  }
  if (rest == Time{}) return panel(heading, bar_chart(bars));
  return panel(heading, bar_chart(bars) +
                            note(fmt::format("and {} more: {}",
                                             format_count(std::ssize(times) - std::ssize(bars)),
                                             time_and_share(rest, step))));
}

Html time_view(const Result& result) {
  const simulation::JobResult& job = result.jobs.front();
  const simulation::CriticalPath& path = result.explanation.critical_path;
  const Time step = job.time();
  std::vector<NamedTime> groups = path.by_group;
  for (NamedTime& group : groups) group.name = group_label(group.name);
  return panel("On " + shown_rank(job), parts_bar(job.breakdown(), kRankParts)) +
         panel(
             "On the critical path: the chain of operations, across ranks, that sets the step time",
             parts_bar(path, kPathParts)) +
         columns(
             longest_bars("Its communication by kind", path.by_kind, step, Hue::orange) +
             longest_bars("Its communication by dimension", path.by_dimension, step, Hue::orange) +
             longest_bars("Its communication by group", groups, step, Hue::orange) +
             longest_bars("Its operations", path.by_operation, step, Hue::grey));
}

Html what_if_view(const Result& result) {
  const Time step = result.jobs.front().time();
  std::vector<Bar> bars;
  bars.reserve(result.explanation.what_ifs.size());
  for (const auto& [change, time] : result.explanation.what_ifs) {
    bars.push_back({change, to_seconds(time),
                    fmt::format("{} ({})", format_time(time), time_change(step, time).for_people()),
                    Hue::green});
  }
  bars.push_back({"as it is", to_seconds(step), format_time(step), Hue::grey});
  return bar_chart(bars) + note("Each is the step time when simulated again with that one change.");
}

/// The table of collectives. Communicators that run the same collective share a row, which is that
/// of the costliest among them.
Html collectives_view(const Result& result) {
  using Likeness =
      std::tuple<std::string_view, CollectiveKind, std::uint32_t, Bytes, std::string_view>;
  std::map<Likeness, std::size_t> numbers;
  std::vector<std::pair<const simulation::CollectiveRow*, std::int64_t>> alike;
  for (const simulation::CollectiveRow& row : result.explanation.collectives) {
    const auto [entry, is_new] = numbers.try_emplace(
        {row.name, row.kind, row.members, row.size, row.algorithm}, alike.size());
    if (is_new) alike.emplace_back(&row, 0);
    ++alike[entry->second].second;
  }
  if (alike.empty()) return {};
  const Rows rows = each(alike, [](const auto& entry) {
    const auto& [row, groups] = entry;
    return Facts{
        {"operation", row->name},
        {"kind", name_of(row->kind, kCollectiveKinds)},
        {"group", group_label(row->group) + (groups == 1 ? "" : " +" + format_count(groups - 1))},
        {"algorithm", row->algorithm},
        {"ranks", row->members},
        {"size", row->size},
        {"count", row->count},
        {"mean time", row->mean_time},
        {"slowdown", time_ratio(row->mean_time, row->time_alone, 1), unit::ratio},
        {"busbw", row->bus_bandwidth / 1e9, unit::rate}};
  });
  return html_table(rows, {.most = kRowsShown, .lister = "--collective-table"}) +
         note(
             "Slowdown is the mean time over the isolated time, which is that on an idle network. "
             "+N counts the other "
             "groups that run the same collective.");
}

Html ranks_view(const Result& result) {
  const simulation::JobResult& job = result.jobs.front();
  if (job.ranks.size() < 2) return {};
  Html strips;
  for (const auto& part : kRankParts) {
    std::vector<double> shares;
    shares.reserve(job.ranks.size());
    for (const simulation::RankResult& rank : job.ranks)
      shares.push_back(time_ratio(rank.*part.time, job.time()));
    const auto [least, most] = std::ranges::minmax(shares);
    const std::string range =
        format_share(least) == format_share(most)
            ? format_share(most)
            : fmt::format("{} to {}", format_share(least), format_share(most));
    strips += panel(fmt::format("{}: {}", part.label, range), heat_strip(shares, {}));
  }
  return HeatScale{}.key(fmt::format("Share of the step, on ranks 0 to {} from left to right",
                                     job.ranks.size() - 1)) +
         strips;
}

}  // namespace

void draw_simulation(Report& report, const simulation::Settings& settings,
                     const std::shared_ptr<const Result>& result) {
  report.draw("Where the time goes", drawing_of(time_view, result));
  report.draw("What would help", drawing_of(what_if_view, result));
  report.draw("Timeline", drawing_of(timeline_view, result));
  report.draw("Network", drawing_of(network_view, result));
  draw_packets(report, settings, result->counters);
  report.draw("The costliest collectives", drawing_of(collectives_view, result));
  report.draw("Ranks", drawing_of(ranks_view, result));
}

}  // namespace astra::tools
