#include "tools/output/summary.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "tools/output/layout.hpp"
#include "tools/output/model_summary.hpp"
#include "tools/output/parallel_axes.hpp"

namespace astra {
namespace {

constexpr std::size_t kCollectivesShown = 6;

/// "8 H100 NPUs of dgx-h100", and a line for each dimension.
std::string cluster_lines(const Cluster& cluster, std::uint32_t npus) {
  const std::string& model = cluster.npu.name;
  std::vector<TableRow> rows;
  for (const DimensionSpec& dimension : cluster.network.dimensions) {
    rows.push_back({"  " + dimension.name, describe(dimension)});
  }
  return fmt::format("{}{} of {}\n{}", counted(npus, "NPU"),
                     model.empty() ? "" : fmt::format(" ({})", model), cluster.name,
                     format_table(rows, "<"));
}

std::string breakdown_table(const JobResult& job) {
  const RankResult& rank = job.ranks[job.last_rank];
  std::vector<TableRow> rows{
      {fmt::format("Where it goes on rank {}, the last to finish", job.last_rank), "time",
       "share"}};
  const auto add = [&](std::string_view label, Time time) {
    rows.push_back({fmt::format("  {}", label), format_time(time), percent_of(time, rank.finish)});
  };
  add("Compute", rank.compute);
  add("Exposed communication (not behind compute)", rank.exposed_communication);
  for (const auto& [name, axis] : kParallelAxisNames) {
    const Time exposed = job.exposed[index_of(axis)];
    if (axis != ParallelAxis::unknown && exposed > Time{})
      add(fmt::format("  {} parallel", name), exposed);
  }
  add("Idle (waiting for other ranks or the host)", rank.idle);
  return format_table(rows, "<>");
}

std::string method_of(const CollectiveUse& use) {
  return fmt::format("{}; {}", use.algorithm, counted(use.chunks, "chunk"));
}

std::string collectives_table(std::span<const CollectiveUse> uses) {
  if (uses.empty()) return "";
  std::vector<TableRow> rows{{"Collectives", "ranks", "count", "size", "algorithm"}};
  for (const CollectiveUse& use : uses.first(std::min(uses.size(), kCollectivesShown))) {
    std::string size = format_size(use.smallest);
    if (use.largest != use.smallest) size += " to " + format_size(use.largest);
    rows.push_back({fmt::format("  {}", name_of(use.kind, kCollectiveKinds)),
                    format_count(use.members), format_count(use.count), size, method_of(use)});
  }
  std::string text = "\n" + format_table(rows, "<>>><");
  if (uses.size() > kCollectivesShown) {
    text += fmt::format("  and {} more, which --json lists\n", uses.size() - kCollectivesShown);
  }
  return text;
}

std::string jobs_table(std::span<const JobResult> jobs) {
  if (jobs.size() < 2) return "";
  std::vector<TableRow> rows{{"Jobs", "ranks", "time", "alone", "slowdown"}};
  for (const JobResult& job : jobs) {
    rows.push_back({"  " + job.name, format_count(std::ssize(job.ranks)), format_time(job.time())});
    if (job.time_alone.value_or(Time{}) == Time{}) continue;
    rows.back().push_back(format_time(*job.time_alone));
    rows.back().push_back(
        fmt::format("{:.2f}x", to_seconds(job.time()) / to_seconds(*job.time_alone)));
  }
  return "\n" + format_table(rows, "<>");
}

std::string link_lines(const Settings& settings, std::span<const AxisUse> axes, Time time) {
  std::string text;
  const auto busiest = std::ranges::max_element(axes, {}, &AxisUse::busiest_link_time);
  if (busiest != axes.end() && !busiest->busiest_link.empty()) {
    text += labelled("Busiest link", fmt::format("{} in {}: its bytes take {}, {} of the run",
                                                 busiest->busiest_link, busiest->name,
                                                 format_time(busiest->busiest_link_time),
                                                 percent_of(busiest->busiest_link_time, time)));
  }
  if (settings.cluster.network.routing == Routing::ecmp) {
    std::int64_t collisions = 0;
    for (const AxisUse& axis : axes) collisions += axis.collisions;
    text +=
        labelled("ECMP", fmt::format("collisions make {} busier than any is under even spraying",
                                     counted(collisions, "link")));
  }
  return text;
}

std::string assumption_lines(const Settings& settings, const Result& result) {
  std::string text;
  if (result.idle_npus > 0) {
    text +=
        labelled("Idle NPUs", fmt::format("{} of the cluster's {}", format_count(result.idle_npus),
                                          format_count(result.npus + result.idle_npus)));
  }
  for (const Job& job : settings.jobs) {
    if (job.workload.replicate == 0) continue;
    text += labelled("Replicated", fmt::format("the one recorded rank of {} runs as {}", job.name,
                                               counted(job.workload.replicate, "rank")));
  }
  std::string played =
      fmt::format("{} and {}, as {} on the {} backend", counted(result.simulated_ranks, "rank"),
                  counted(result.transfers, "transfer"), name_of(result.grain, kGrains),
                  name_of(result.backend, kBackends));
  if (result.remembered_collectives > 0) {
    played += fmt::format("; {} took a remembered time",
                          counted(result.remembered_collectives, "collective"));
  }
  text += labelled("Simulated", played);
  if (!result.not_folded_because.empty())
    text += labelled("", "like ranks were not folded into one: " + result.not_folded_because);
  return text;
}

}  // namespace

std::string simulation_summary(const Settings& settings, const Result& result) {
  const JobResult& job = result.jobs.front();
  const Time whole_run = std::ranges::max_element(result.jobs, {}, &JobResult::time)->time();
  const Job& asked = settings.jobs.front();
  const std::optional<ModelStep>& step = job.model;

  std::string text = fmt::format("{} on {}", step ? step->planned.model.name : job.name,
                                 cluster_lines(settings.cluster, size32(job.ranks)));
  if (step) text += plan_lines(asked, step->planned);
  text += "\n" + labelled("Step time", format_time(job.time()));
  if (step) text += figure_lines(asked, *step, settings.cluster.npu);
  text += "\n" + (step ? axis_breakdown_table(job, *step) : breakdown_table(job));
  text += jobs_table(result.jobs);
  if (!step) text += collectives_table(result.collectives);
  text += "\n" + link_lines(settings, result.axes, whole_run);
  if (step) text += caveat_lines(step->planned);
  return text + assumption_lines(settings, result);
}

std::string collective_summary(const Settings& settings, CollectiveKind kind,
                               const CollectiveTimings& timings) {
  std::vector<TableRow> rows{{"size", "time", "algbw", "busbw", "bound"},
                             {"(B)", "(us)", "(GB/s)", "(GB/s)", "(reached)"}};
  for (const AxisUse& axis : timings.rows.front().axes) {
    rows[0].push_back(axis.name);
    rows[1].emplace_back("(busy)");
  }
  const std::string alignment = std::string(rows[0].size(), '>') + '<';
  rows[0].emplace_back("algorithm");
  for (const CollectiveTiming& row : timings.rows) {
    TableRow cells{std::to_string(row.size.count),
                   fmt::format("{:.2f}", to_nanoseconds(row.time) / 1e3),
                   fmt::format("{:.2f}", row.algorithm_bandwidth / 1e9),
                   fmt::format("{:.2f}", row.bus_bandwidth / 1e9),
                   row.bound == Time{} ? "-" : percent_of(row.bound, row.time)};
    for (const AxisUse& axis : row.axes) {
      cells.push_back(percent_of(axis.busiest_link_time, row.time));
    }
    cells.push_back(method_of(row.use));
    rows.push_back(std::move(cells));
  }
  const CollectiveTiming& last = timings.rows.back();
  return fmt::format(
      "{} on {}\n{}\n"
      "bound: the least time that the members' bandwidth allows, as a share of the time taken\n"
      "busy: the bytes on a dimension's busiest link over its bandwidth, as the same share\n\n{}{}",
      name_of(kind, kCollectiveKinds), cluster_lines(settings.cluster, timings.members),
      format_table(rows, alignment), link_lines(settings, last.axes, last.time),
      labelled("Simulated", fmt::format("as {} on the {} backend", name_of(timings.grain, kGrains),
                                        name_of(settings.backend, kBackends))));
}

std::string traffic_summary(const Settings& settings, const TrafficResult& result) {
  const Time last = std::ranges::max(result.finishes);
  return fmt::format(
      "{} on {}\n\n{}{}{}", counted(std::ssize(result.finishes), "flow"), settings.cluster.name,
      labelled("Last finish", format_time(last)), link_lines(settings, result.axes, last),
      labelled("Simulated",
               fmt::format("on the {} backend", name_of(settings.backend, kBackends))));
}

}  // namespace astra
