#include "tools/output/summary.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "astra_core/text.hpp"
#include "simulation/analysis/packet_caveat.hpp"
#include "tools/explain/parts.hpp"
#include "tools/output/model_summary.hpp"
#include "tools/output/packets.hpp"
#include "tools/output/parallel_axes.hpp"
#include "tools/output/recorded.hpp"
#include "tools/text/layout.hpp"

namespace astra {
namespace {

constexpr std::size_t kCollectivesShown = 4;
constexpr std::size_t kSettingsShown = 3;

/// "8 H100 NPUs of dgx-h100", and a line for each dimension.
std::string cluster_lines(const Cluster& cluster, std::uint32_t npus) {
  const std::string& model = cluster.npu.name;
  std::vector<TableRow> rows;
  rows.reserve(cluster.network.dimensions.size());
  for (const DimensionSpec& dimension : cluster.network.dimensions) {
    rows.push_back({"  " + dimension.name, describe(dimension)});
  }
  return fmt::format("{}{} of {}\n{}", counted(npus, "NPU"),
                     model.empty() ? "" : fmt::format(" ({})", model), cluster.name,
                     format_table(rows, "<"));
}

std::string breakdown_table(const JobResult& job) {
  const RankResult rank = job.breakdown();
  std::vector<TableRow> rows{{"Where it goes on " + shown_rank(job), "time", "share"}};
  const auto add = [&](std::string_view label, Time time) {
    rows.push_back({fmt::format("  {}", label), format_time(time), percent_of(time, rank.finish)});
  };
  add("Compute", rank.compute);
  if (rank.host > Time{}) add("Waiting for the host", rank.host);
  add("Exposed communication (not behind compute)", rank.exposed_communication);
  for (const auto& [name, axis] : kParallelAxisNames) {
    const Time exposed = job.busiest.exposed[index_of(axis)];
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
    const std::string steps = job.steps > 1 ? fmt::format(" (mean of {} steps)", job.steps) : "";
    rows.push_back(
        {"  " + job.name + steps, format_count(std::ssize(job.ranks)), format_time(job.time())});
    if (job.time_alone.value_or(Time{}) == Time{}) continue;
    rows.back().push_back(format_time(*job.time_alone));
    rows.back().push_back(
        fmt::format("{:.2f}x", to_seconds(job.time()) / to_seconds(*job.time_alone)));
  }
  return "\n" + format_table(rows, "<>");
}

std::string ecmp_line(const Settings& settings, std::span<const AxisUse> axes) {
  if (settings.cluster.network.routing != Routing::ecmp || traits_of(settings.backend).forwards)
    return "";
  std::int64_t collisions = 0;
  for (const AxisUse& axis : axes) collisions += axis.collisions;
  return labelled("ECMP", fmt::format("collisions make {} busier than any is under even spraying",
                                      counted(collisions, "link")));
}

std::string link_lines(const Settings& settings, std::span<const AxisUse> axes, Time time) {
  const auto busiest = std::ranges::max_element(axes, {}, &AxisUse::busiest_link_time);
  if (busiest == axes.end() || busiest->busiest_link.empty()) return ecmp_line(settings, axes);
  return labelled("Busiest link",
                  fmt::format("{} in {}: its bytes take {}, {} of the run", busiest->busiest_link,
                              busiest->name, format_time(busiest->busiest_link_time),
                              percent_of(busiest->busiest_link_time, time))) +
         ecmp_line(settings, axes);
}

std::string critical_path_lines(const CriticalPath& path, Time step) {
  std::string parts;
  for (const auto& part : kPathParts) {
    if (time_ratio(path.*part.time, step) < 0.0005) continue;  // It would show as 0.0%.
    parts += fmt::format("{}{} {}", parts.empty() ? "" : ", ", fold_case(part.label),
                         percent_of(path.*part.time, step));
  }
  return parts.empty() ? "" : labelled_paragraph("Critical path", parts);
}

std::string what_if_table(std::span<const WhatIf> what_ifs, Time step) {
  if (what_ifs.empty()) return "";
  std::vector<TableRow> rows{{"What if", "step time", "change"}};
  for (const auto& [change, time] : what_ifs) {
    rows.push_back({"  " + change, format_time(time), format_change(step, time)});
  }
  return "\n" + format_table(rows, "<>");
}

std::string baseline_lines(const BaselineChanges& comparison) {
  const TimeChange& step = comparison.step;
  std::string text = fmt::format("{} from {} in {}", format_change(step.before, step.after),
                                 format_time(step.before), comparison.file);
  const auto& parts =
      comparison.critical_path.empty() ? comparison.breakdown : comparison.critical_path;
  const TimeChange& most = *std::ranges::max_element(
      parts, {}, [](const TimeChange& part) { return std::chrono::abs(part.after - part.before); });
  if (most.before != most.after) {
    text += fmt::format("; {} went from {} to {}", fold_case(most.label), format_time(most.before),
                        format_time(most.after));
  }
  text = labelled_paragraph("Change", text);
  const auto or_none = [](const std::string& value) { return value.empty() ? "(none)" : value; };
  const std::span settings{comparison.settings};
  for (const auto& [key, before, after] :
       settings.first(std::min(settings.size(), kSettingsShown))) {
    text += labelled("", fmt::format("{}: {} -> {}", key, or_none(before), or_none(after)));
  }
  if (settings.size() > kSettingsShown) {
    text += labelled(
        "", fmt::format("and {} more, which --json lists", settings.size() - kSettingsShown));
  }
  return text;
}

/// Only where the job leaves gaps in the fast domains that it uses.
std::string placement_line(const Cluster& cluster, const JobResult& job) {
  const DimensionSpec& domain = cluster.network.dimensions.front();
  if (job.domains < 2 || job.most_in_a_domain >= domain.size || domain.graph) return "";
  const bool is_even = job.ranks.size() == std::size_t{job.domains} * job.most_in_a_domain;
  return labelled("Placement", fmt::format("{}{} of the {} NPUs in each of {} {} domains",
                                           is_even ? "" : "up to ", job.most_in_a_domain,
                                           domain.size, format_count(job.domains), domain.name));
}

std::string assumption_lines(const Settings& settings, const Result& result) {
  std::string text;
  if (const auto note = given_compute_note(result.jobs.front(), settings.cluster.npu)) {
    text += labelled_paragraph("Assumed", *note);
  }
  text += placement_line(settings.cluster, result.jobs.front());
  if (result.idle_npus > 0) {
    text +=
        labelled("Idle NPUs", fmt::format("{} of the cluster's {}", format_count(result.idle_npus),
                                          format_count(result.npus + result.idle_npus)));
  }
  for (const Job& job : settings.jobs) {
    if (job.workload.replicate == 0) continue;
    text += labelled("Replicated", fmt::format("{} runs as {}", job.name,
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

std::string simulation_summary(const Settings& settings, const Result& result,
                               const std::optional<BaselineChanges>& comparison) {
  const JobResult& job = result.jobs.front();
  const Explanation& explanation = result.explanation;
  const Job& asked = settings.jobs.front();
  const std::optional<ModelStep>& step = job.model;

  std::string text = fmt::format("{} on {}", step ? step->planned.model.name : job.name,
                                 cluster_lines(settings.cluster, size32(job.ranks)));
  const bool many_steps = explanation.recorded && explanation.recorded->steps.size() > 1;
  if (step) text += plan_lines(asked, step->planned);
  text += "\n" + labelled(many_steps ? "Time of all" : "Step time",
                          fmt::format("{}   (lower bound {})", format_time(job.time()),
                                      format_time(explanation.lower_bound)));
  if (comparison) text += baseline_lines(*comparison);
  if (explanation.recorded) text += recorded_tables(*explanation.recorded, job.ranks.size());
  if (step) text += figure_lines(asked, *step, settings.cluster.npu);
  text += "\n" + (step ? axis_breakdown_table(job, *step) : breakdown_table(job));
  text += jobs_table(result.jobs);
  if (!step) text += collectives_table(result.collectives);
  text += what_if_table(explanation.what_ifs, job.time());
  text += "\n" + labelled_paragraph("Bottleneck", explanation.bottleneck.sentence);
  text += critical_path_lines(explanation.critical_path, job.time());
  text += step ? ecmp_line(settings, result.axes) + caveat_lines(step->planned)
               : link_lines(settings, result.axes, whole_run(result));
  text += packet_lines(settings, result.counters.get(), ClassMeaning::parallel_axis,
                       packet_caveat(settings, result.collectives, result.axes, whole_run(result)));
  text += assumption_lines(settings, result);
  if (explanation.what_ifs.empty()) text += labelled("Next", "--what-if, --report step.html");
  return text;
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
      format_table(rows, alignment),
      link_lines(settings, last.axes, last.time) +
          packet_lines(settings, last.counters.get(), ClassMeaning::parallel_axis,
                       packet_caveat(settings, {&last.use, 1}, last.axes, last.time)),
      labelled("Simulated", fmt::format("as {} on the {} backend", name_of(timings.grain, kGrains),
                                        name_of(settings.backend, kBackends))));
}

std::string traffic_summary(const Settings& settings, const TrafficResult& result) {
  const Time last = std::ranges::max(result.finishes);
  return fmt::format("{} on {}\n\n{}{}{}", counted(std::ssize(result.finishes), "flow"),
                     settings.cluster.name, labelled("Last finish", format_time(last)),
                     link_lines(settings, result.axes, last) +
                         packet_lines(settings, result.counters.get(), ClassMeaning::receiver,
                                      packet_caveat(settings, result)),
                     labelled("Simulated", fmt::format("on the {} backend",
                                                       name_of(settings.backend, kBackends))));
}

}  // namespace astra
