#include "tools/explain/report/report.hpp"

#include <map>
#include <tuple>

#include "tools/explain/parts.hpp"
#include "tools/explain/report/network_view.hpp"
#include "tools/explain/report/packets_view.hpp"
#include "tools/explain/report/timeline_view.hpp"
#include "tools/output/model_summary.hpp"
#include "tools/output/recorded.hpp"

namespace astra {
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

/// The header and the first rows, and how many more there are.
Html short_table(std::vector<TableRow> rows, std::string_view alignment, std::string_view where) {
  if (rows.size() <= kRowsShown + 1) return html_table(rows, alignment);
  const std::int64_t more = std::ssize(rows) - std::int64_t{kRowsShown + 1};
  rows.resize(kRowsShown + 1);
  return html_table(rows, alignment) +
         note(fmt::format("There are {} more, which {} lists.", format_count(more), where));
}

Html headline(const ReportInput& input) {
  const JobResult& job = input.result.jobs.front();
  const Explanation& explanation = input.result.explanation;
  const Time step = job.time();
  std::vector<Tile> figures{
      {"Step time", format_time(step), counted(std::ssize(job.ranks), "rank")},
      {"Lower bound", format_time(explanation.lower_bound),
       format_share(time_ratio(explanation.lower_bound, step)) + " of the step"}};
  if (const auto& comparison = input.comparison) {
    figures.front().remark = fmt::format("{} from {}", format_change(comparison->step.before, step),
                                         format_time(comparison->step.before));
  }
  if (const auto& model = job.model) {
    const ResolvedPlan& plan = model->planned.resolved;
    const Bytes capacity = input.settings.cluster.npu.memory;
    figures.push_back(
        {"MFU", format_share(model->throughput.mfu),
         fmt::format("{:.4g} TFLOP/s each", model->throughput.flops_per_second_per_npu / 1e12)});
    figures.push_back({"Peak memory", format_size(plan.memory.peak()),
                       capacity == Bytes{}
                           ? "on the fullest NPU"
                           : fmt::format("{} in {}", plan.fits ? "fits" : "DOES NOT FIT",
                                         format_size(capacity))});
  }
  const Time exposed = job.breakdown().exposed_communication;
  figures.push_back({"Exposed comm.", format_share(time_ratio(exposed, step)),
                     fmt::format("{} on rank {}", format_time(exposed), job.busiest_rank)});
  const auto& axes = input.result.axes;
  const auto busiest = std::ranges::max_element(axes, {}, &AxisUse::busiest_link_time);
  if (busiest != axes.end() && !busiest->busiest_link.empty()) {
    figures.push_back(
        {"Busiest link",
         format_share(time_ratio(busiest->busiest_link_time, whole_run(input.result))),
         "in use, on " + busiest->name});
  }
  return html("{}<p class=\"answer\">A step takes <b>{}</b>. {}</p>\n{}",
              job.model ? note(describe_plan(job.model->planned.resolved.plan)) : Html{},
              format_time(step), explanation.bottleneck.sentence, tiles(figures));
}

Html changes_view(const std::optional<BaselineChanges>& comparison) {
  if (!comparison) return {};
  const auto times = [&](const std::vector<TimeChange>& parts) {
    std::vector<TableRow> rows{{"", "Before", "Now", "Change"}};
    const auto add = [&](const TimeChange& part) {
      if (part.before == Time{} && part.after == Time{}) return;
      rows.push_back({part.label, format_time(part.before), format_time(part.after),
                      format_change(part.before, part.after)});
    };
    for (const TimeChange& part : parts) add(part);
    if (!parts.empty()) add(comparison->step);
    return html_table(rows, "<>");
  };
  std::vector<TableRow> settings{{"Setting", "Before", "Now"}};
  for (const auto& [key, before, after] : comparison->settings)
    settings.push_back({key, before, after});
  return section("What changed since " + comparison->file,
                 columns(panel("On the last rank to finish", times(comparison->breakdown)) +
                         panel("On the critical path", times(comparison->critical_path))) +
                     panel("Settings that differ", short_table(settings, "<", "--json")));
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
  const JobResult& job = result.jobs.front();
  const CriticalPath& path = result.explanation.critical_path;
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
                    fmt::format("{} ({})", format_time(time), format_change(step, time)),
                    Hue::green});
  }
  bars.push_back({"as it is", to_seconds(step), format_time(step), Hue::grey});
  return bar_chart(bars) + note("Each is the step time when simulated again with that one change.");
}

/// Groups that run the same collective share a row, which is that of the costliest among them.
Html collectives_view(std::span<const CollectiveRow> collectives) {
  using Likeness =
      std::tuple<std::string_view, CollectiveKind, std::uint32_t, Bytes, std::string_view>;
  std::map<Likeness, std::size_t> numbers;
  std::vector<std::pair<const CollectiveRow*, std::int64_t>> alike;
  for (const CollectiveRow& row : collectives) {
    const auto [entry, is_new] = numbers.try_emplace(
        {row.name, row.kind, row.members, row.size, row.algorithm}, alike.size());
    if (is_new) alike.emplace_back(&row, 0);
    ++alike[entry->second].second;
  }
  std::vector<TableRow> rows{{"Operation", "Kind", "Group", "Algorithm", "Ranks", "Size", "Count",
                              "Mean time", "Slowdown", "Bus GB/s"}};
  for (const auto& [row, groups] : alike) {
    rows.push_back({row->name, std::string{name_of(row->kind, kCollectiveKinds)},
                    group_label(row->group) + (groups == 1 ? "" : " +" + format_count(groups - 1)),
                    row->algorithm, format_count(row->members), format_size(row->size),
                    format_count(row->count), format_time(row->mean_time),
                    fmt::format("{:.2f}×", time_ratio(row->mean_time, row->time_alone, 1)),
                    fmt::format("{:.1f}", row->bus_bandwidth / 1e9)});
  }
  if (alike.empty()) return {};
  return short_table(std::move(rows), "<<<<>", "--collective-table") +
         note(
             "Slowdown is the mean time over the time on an idle network. +N counts the other "
             "groups that run the same collective.");
}

Html ranks_view(const JobResult& job) {
  if (job.ranks.size() < 2) return {};
  Html strips;
  for (const auto& part : kRankParts) {
    std::vector<double> shares;
    shares.reserve(job.ranks.size());
    for (const RankResult& rank : job.ranks)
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

Html recorded_view(const Result& result) {
  const auto& times = result.explanation.recorded;
  if (!times) return {};
  Html view = html_table(recorded_step_rows(*times), "<>");
  if (!times->collectives.empty()) view += html_table(recorded_collective_rows(*times), "<>");
  return view + note("Recorded: " + recording_note(*times, result.jobs.front().ranks.size()));
}

Html inputs_view(const ReportInput& input) {
  const Result& result = input.result;
  const Cluster& cluster = input.settings.cluster;
  std::vector<TableRow> rows{{"Input", "Value"}};
  for (const JobResult& job : result.jobs) {
    rows.push_back({rows.size() == 1 ? "Workload" : "Beside it",
                    fmt::format("{}: {}, {}", job.name, counted(std::ssize(job.ranks), "rank"),
                                counted(job.nodes, "operation"))});
    if (job.time_alone) {
      rows.back().back() += fmt::format("; {} here, and {} alone", format_time(job.time()),
                                        format_time(*job.time_alone));
    }
  }
  rows.push_back(
      {"Cluster", fmt::format("{}: {}{}, of which {} idle", cluster.name,
                              counted(result.npus + result.idle_npus, "NPU"),
                              cluster.npu.name.empty() ? "" : " (" + cluster.npu.name + ")",
                              format_count(result.idle_npus))});
  if (const auto assumed = given_compute_note(result.jobs.front(), cluster.npu)) {
    rows.push_back({"Assumed", *assumed});
  }
  for (const DimensionSpec& dimension : cluster.network.dimensions) {
    rows.push_back({"Dimension " + dimension.name, describe(dimension)});
  }
  rows.push_back(
      {"Simulated",
       fmt::format("as {} on the {} backend, with seed {}", name_of(result.grain, kGrains),
                   name_of(result.backend, kBackends), input.settings.seed)});
  Html model_lines;
  if (const auto& model = result.jobs.front().model) {
    const Job& job = input.settings.jobs.front();
    model_lines = html("<pre>{}{}{}</pre>\n", plan_lines(job, model->planned),
                       figure_lines(job, *model, cluster.npu), caveat_lines(model->planned));
  }
  return html_table(rows, "<") + model_lines;
}

}  // namespace

Page simulation_page(const ReportInput& input) {
  const Result& result = input.result;
  const JobResult& job = result.jobs.front();
  return {
      fmt::format("{} on {} of {}", job.model ? job.model->planned.model.name : job.name,
                  counted(std::ssize(job.ranks), "NPU"), input.settings.cluster.name),
      headline(input) + changes_view(input.comparison) +
          section("Beside the recording", recorded_view(result)) +
          section("Where the time goes", time_view(result)) +
          section("What would help", what_if_view(result)) +
          section("Timeline", timeline_view(result)) + section("Network", network_view(result)) +
          section("Packets", packets_view(input.settings, result.counters.get(),
                                          ClassMeaning::parallel_axis)) +
          section("The costliest collectives", collectives_view(result.explanation.collectives)) +
          section("Ranks", ranks_view(job)) + section("Inputs", inputs_view(input))};
}

}  // namespace astra
