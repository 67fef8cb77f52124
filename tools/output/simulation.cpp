#include "tools/output/simulation.hpp"

#include <algorithm>
#include <cctype>

#include "simulation/analysis/packet_caveat.hpp"
#include "simulation/settings/resolve.hpp"
#include "tools/explain/parts.hpp"
#include "tools/explain/report/report.hpp"
#include "tools/output/comparisons.hpp"
#include "tools/output/energy.hpp"
#include "tools/output/hardware.hpp"
#include "tools/output/model.hpp"
#include "tools/output/network.hpp"
#include "tools/output/packets.hpp"
#include "tools/output/parallel_axes.hpp"

namespace astra::tools {

using simulation::JobResult;
using simulation::RankResult;
using simulation::Result;
using simulation::Settings;
using workloads::ParallelAxis;

namespace {

constexpr std::size_t kCollectivesShown = 4;

Datum setting_datum(const Value& value) {
  if (value.kind == Value::Kind::list) return each(value.children, setting_datum);
  if (value.kind == Value::Kind::map) {
    return each(value.children,
                [](const Value& entry) { return Fact{entry.key, "", setting_datum(entry)}; });
  }
  // A number or a truth value goes without quotes, if that leaves its text as it is.
  Datum plain = Datum::read(value.text);
  return plain.for_programs() == value.text && value.text != "null" ? plain : Datum(value.text);
}

Facts communication_facts(const simulation::AxisTimes& times) {
  return each(kParallelAxisNames, [&](const Named<ParallelAxis>& axis) {
    return Fact{axis.name, fmt::format("{} parallel", axis.name),
                Facts{{"exposed_ns", "exposed", times.exposed[index_of(axis.value)]},
                      {"hidden_ns", "hidden behind compute", times.hidden[index_of(axis.value)]}}};
  });
}

Facts job_facts(const JobResult& job, const std::shared_ptr<const Result>& owner) {
  // A list for each figure is far smaller than an object for each rank.
  const auto by_rank = [&](Time RankResult::* figure) {
    return RankArray{job.ranks.size(), [owner, ranks = job.ranks.data(), figure](std::size_t rank) {
                       return to_nanoseconds(ranks[rank].*figure);
                     }};
  };
  const Facts arrays = each(kRankParts, [&](const TimePart<RankResult>& part) {
    return Fact{part.key, fold_case(part.label), by_rank(part.time)};
  });
  const std::string steps = fmt::format("{} (mean of {} steps)", job.name, job.steps);
  const bool is_beside = job.time_alone.has_value();
  return {
      {"name", "job", job.name},
      {"job", job.steps > 1 ? steps : job.name},
      {"time_ns", "time", job.time()},
      {"steps", "steps beside the first job", only_if(is_beside, job.steps)},
      {"time_alone_ns", "alone", job.time_alone},
      {"slowdown", "slowdown",
       only_if(is_beside, time_ratio(job.time(), job.time_alone.value_or(Time{}), 1)), unit::ratio},
      {"ranks", "ranks", job.ranks.size()},
      {"programs", "distinct programs", job.programs},
      {"program_nodes", "operations of all ranks", job.ops},
      {"domains", "fast domains used", job.domains},
      {"last_rank", "last rank to finish", job.last_rank},
      {"breakdown", "its time", part_times(job.ranks[job.last_rank], kRankParts)},
      {"communication", "communication of its last rank", communication_facts(job.last)},
      {"busiest", "the busiest rank",
       Facts{{"rank", "rank", job.busiest_rank},
             {"breakdown", "time of that rank", part_times(job.breakdown(), kRankParts)},
             {"communication", "communication of that rank", communication_facts(job.busiest)}}},
      {"mfu", "MFU", job.model ? Datum(job.model->throughput.mfu) : Datum{}, unit::share},
      {"by_rank", "by rank", Facts{{"finish_ns", "finish", by_rank(&RankResult::finish)}} + arrays},
  };
}

Facts explanation_facts(const simulation::Explanation& explanation, const JobResult& job) {
  const simulation::CriticalPath& path = explanation.critical_path;
  const auto named = [](const simulation::NamedTime& entry) {
    return Facts{{"name", "name", entry.name}, {"time_ns", "time", entry.time}};
  };
  return {{"time_ns", "step time", job.time()},
          {"lower_bound_ns", "lower bound", explanation.lower_bound},
          {"bottleneck", "bottleneck",
           Facts{{"cause", "cause", name_of(explanation.bottleneck.cause, kCauseNames)},
                 {"sentence", "in words", explanation.bottleneck.sentence, Fact::Role::detail}}},
          {"critical_path", "critical path",
           part_times(path, kPathParts) +
               Facts{{"by_kind", "its communication by kind", each(path.by_kind, named)},
                     {"by_group", "by group", each(path.by_group, named)},
                     {"by_dimension", "by dimension", each(path.by_dimension, named)},
                     {"by_operation", "its operations", each(path.by_operation, named)}},
           Fact::Role::detail},
          {"breakdown", "time of the last rank", part_times(job.ranks[job.last_rank], kRankParts),
           Fact::Role::opened}};
}

/// Where the shown rank's time goes. For a model, each kind of parallelism has a row; for another
/// workload, they are parts of its exposed communication.
void add_breakdown_table(Report& report, const JobResult& job) {
  const RankResult rank = job.breakdown();
  Rows rows;
  const auto add = [&](std::string_view label, Time time, const Facts& more = {}) {
    rows.push_back(
        Facts{{"part", label}, {"time", time}, {"share", time_share(time, rank.finish)}} + more);
  };
  add("Compute", rank.compute);
  if (rank.host > Time{}) add("Waiting for the host", rank.host);
  if (!job.model) add("Exposed communication (not behind compute)", rank.exposed_communication);
  for (const auto& [name, axis] : kParallelAxisNames) {
    const Time exposed = job.busiest.exposed[index_of(axis)];
    const Time hidden = job.busiest.hidden[index_of(axis)];
    if (job.model && exposed + hidden > Time{}) {
      // All of a model's other traffic serves some parallelism.
      add(axis == ParallelAxis::unknown
              ? "Copies to and from the host"
              : fmt::format("{:c}{} parallel", std::toupper(name.front()), name.substr(1)),
          exposed,
          {{"hidden behind compute", hidden}, {"spans", job.model->spans[index_of(axis)]}});
    } else if (!job.model && axis != ParallelAxis::unknown && exposed > Time{}) {
      add(fmt::format("  {} parallel", name), exposed);
    }
  }
  if (!job.model) {
    add("Idle (waiting for other ranks)", rank.idle);
  } else if (job.model->planned.resolved.plan.pp > 1) {
    add("Waiting for other stages", rank.idle);
  } else if (rank.idle > Time{}) {
    add("Waiting for other ranks", rank.idle);
  }
  report.show(rows, {.title = job.model ? fmt::format("Where it goes on rank {}", job.busiest_rank)
                                        : "Where it goes on " + shown_rank(job)});
  report.tiles.push_back(
      {{"exposed comm.", time_share(rank.exposed_communication, rank.finish)},
       fmt::format("{} on rank {}", format_time(rank.exposed_communication), job.busiest_rank)});
}

void add_collectives(Report& report, const Result& result) {
  const auto row = [](const simulation::CollectiveUse& use) {
    std::string sizes = format_size(use.smallest);
    if (use.largest != use.smallest) sizes += " to " + format_size(use.largest);
    return Facts{{"kind", "kind", name_of(use.kind, kCollectiveKinds)},
                 {"ranks", "ranks", use.members},
                 {"algorithm", "algorithm", use.algorithm},
                 {"chunks", "chunks", use.chunks},
                 {"count", "count", use.count},
                 {"smallest_bytes", "smallest", use.smallest},
                 {"largest_bytes", "largest", use.largest},
                 {"size", sizes, unit::size}};
  };
  report.add({{"collectives", "collectives", each(result.collectives, row)}});
  if (result.jobs.front().model) return;
  report.show("collectives", {.title = "Collectives",
                              .columns = {"kind", "ranks", "count", "size", "chunks", "algorithm"},
                              .most = kCollectivesShown});
}

void add_what_ifs(Report& report, std::span<const simulation::WhatIf> what_ifs, Time step) {
  const auto row = [&](const simulation::WhatIf& what_if) {
    return Facts{{"change", "what if", what_if.change},
                 {"time_ns", "step time", what_if.time},
                 {"speedup", "speed-up", time_speedup(step, what_if.time)},
                 {"difference", time_change(step, what_if.time)}};
  };
  report.add({{"what_ifs", "what-ifs", only_if(!what_ifs.empty(), each(what_ifs, row))}});
  report.show("what_ifs", {.title = "What if", .columns = {"change", "time_ns", "difference"}})
      .only_in_terminal();
}

void add_critical_path_line(Report& report, const simulation::CriticalPath& path, Time step) {
  std::vector<std::string> parts;
  for (const auto& part : kPathParts) {
    const double share = time_ratio(path.*part.time, step);
    if (share < 0.0005) continue;  // It would show as 0.0%.
    parts.push_back(fmt::format("{} {}", fold_case(part.label), format_share(share)));
  }
  report.line("Critical path", "{}", fmt::join(parts, ", "));
}

/// Says how the job lies in its fast domains, if it leaves gaps in them.
void add_placement_line(Report& report, const simulation::Cluster& cluster, const JobResult& job) {
  if (job.domains < 2) return;
  const topologies::DimensionSpec& domain = cluster.network.dimensions.front();
  if (job.most_in_a_domain >= domain.size || domain.graph) return;
  const bool is_even = job.ranks.size() == std::size_t{job.domains} * job.most_in_a_domain;
  report.line("Placement", "{}{} of the {} NPUs in each of {} {} domains", is_even ? "" : "up to ",
              job.most_in_a_domain, domain.size, format_count(job.domains), domain.name);
}

void add_how_it_ran(Report& report, const Settings& settings, const Result& result) {
  const JobResult& job = result.jobs.front();
  const workloads::Npu& npu = settings.cluster.npu;
  if (job.has_given_compute && npu.peak_bf16 != 0) {
    const std::string assumed = fmt::format(
        "Compute takes its recorded times, and ignores the cluster's NPU{}; --device-scale tries "
        "another.",
        npu.name.empty() ? "" : fmt::format(" ({})", npu.name));
    report.add({{"assumptions", "what was assumed", std::vector{assumed}}});
    report.line("Assumed", "{assumptions}");
  }
  report.add(
      {{"npus", "NPUs that have a rank", result.npus},
       {"idle_npus", "idle NPUs", result.idle_npus},
       {"backend", "backend", name_of(result.backend, backends::kBackends)},
       {"grain", "granularity", name_of(result.grain, simulation::kGrains)},
       {"sent_bytes", "payload sent", result.sent_bytes},
       dimensions_fact(result.axes),
       hardware_fact(settings.cluster, result.network_in_use),
       {"simulated", "what was simulated",
        Facts{{"ranks", "ranks", result.simulated_ranks},
              {"gang_size", "ranks in each gang, or 0 without gangs", result.gang_size},
              {"nodes", "operations", result.simulated_ops},
              {"transfers", "transfers", result.transfers},
              {"remembered_collectives", "collectives that took a remembered time",
               result.remembered_collectives},
              {"not_folded_because", "why like ranks were not folded", result.not_folded_because}},
        Fact::Role::detail}});
  add_placement_line(report, settings.cluster, job);
  if (result.idle_npus > 0) {
    report.line("Idle NPUs", "{idle_npus} of the cluster's {}",
                format_count(result.npus + result.idle_npus));
  }
  for (const simulation::Job& asked : settings.jobs) {
    if (asked.workload.replicate == 0) continue;
    report.line("Replicated", "{} runs as {}", asked.name,
                counted(asked.workload.replicate, "rank"));
  }
  report.line("Simulated", "{} and {}, as {grain} on the {backend} backend{}",
              result.gang_size == 0
                  ? counted(result.simulated_ranks, "rank")
                  : fmt::format("{} of {} ranks", counted(result.simulated_ranks, "gang"),
                                result.gang_size),
              counted(result.transfers, "transfer"),
              result.remembered_collectives == 0
                  ? ""
                  : fmt::format("; {} took a remembered time",
                                counted(result.remembered_collectives, "collective")));
  if (!result.not_folded_because.empty()) {
    report.line("", "like ranks were not folded into one: {simulated.not_folded_because}");
  }
}

void add_step_bill(Report& report, const simulation::Cluster& cluster, const Result& result) {
  const JobResult& job = result.jobs.front();
  const auto cost = simulation::running_cost(cluster, result);
  if (!cost || job.time() == Time{}) return;
  const double seconds = to_seconds(job.time());
  std::optional<double> tokens;
  if (job.model) tokens = job.model->throughput.tokens_per_second * seconds;
  report.add(bill_facts(cost->bill(seconds, 1), seconds, tokens));
  if (job.model) add_bill_lines(report, " a step");
}

}  // namespace

void add_settings_fact(Report& report, const Settings& settings) {
  // A sweep has no use for the settings, and writing them out takes longer than a small run.
  if (settings.shared == nullptr) {
    report.add({{"settings", "the settings, as a scenario",
                 setting_datum(simulation::to_scenario(settings)), Fact::Role::detail}});
  }
}

Report simulation_report(const Settings& settings, const std::shared_ptr<const Result>& result,
                         const std::optional<Value>& baseline) {
  const JobResult& job = result->jobs.front();
  const simulation::Explanation& explanation = result->explanation;
  const std::optional<simulation::ModelStep>& step = job.model;
  const Time run = whole_run(*result);

  Report report{.facts = explanation_facts(explanation, job), .warnings = result->warnings};
  add_cluster_title(report, step ? step->planned.model.name : job.name, settings.cluster,
                    size32(job.ranks));
  if (step) add_plan(report, settings.jobs.front(), step->planned, job.time());
  report.gap();
  const bool many_steps = explanation.recorded && explanation.recorded->steps.size() > 1;
  report.line(many_steps ? "All steps" : "Step time", "{time_ns}   (lower bound {lower_bound_ns})");
  report.verdict =
      html("A step takes <b>{}</b>. {}", format_time(job.time()), explanation.bottleneck.sentence);
  report.tile("time_ns", "{}", counted(std::ssize(job.ranks), "rank"));
  report.tile("lower_bound_ns", "{} of the step",
              format_share(time_ratio(explanation.lower_bound, job.time())));

  std::optional<simulation::BaselineChanges> changes;
  if (baseline)
    changes = simulation::compare_with_baseline(*baseline, report.facts,
                                                simulation::to_scenario(settings));
  if (changes) add_baseline(report, *changes);
  if (explanation.recorded) add_recorded_times(report, *explanation.recorded, job.ranks.size());
  if (step) add_model_figures(report, settings.jobs.front(), *step, settings.cluster.npu);
  add_step_bill(report, settings.cluster, *result);
  add_breakdown_table(report, job);
  const Rows jobs =
      each(result->jobs, [&](const JobResult& one) { return job_facts(one, result); });
  if (jobs.size() > 1) {
    report.show(jobs, {.title = "Jobs",
                       .columns = {"job", "ranks", "time_ns", "time_alone_ns", "slowdown"}});
  }
  add_collectives(report, *result);
  add_what_ifs(report, explanation.what_ifs, job.time());

  report.line("Bottleneck", "{bottleneck.sentence}").only_in_terminal();
  add_critical_path_line(report, explanation.critical_path, job.time());
  if (!step) add_busiest_link_line(report, result->axes, run);
  if (const simulation::AxisUse* axis = busiest_axis(result->axes)) {
    report.tiles.push_back(
        {{"busiest link", time_share(axis->busiest_link_time, run)}, "in use, on " + axis->name});
  }
  add_ecmp_line(report, settings, result->axes);
  if (step) add_caveats(report, step->planned);
  const Facts packets =
      packet_facts(result->counters.get(), ClassMeaning::parallel_axis,
                   simulation::packet_caveat(settings, result->collectives, result->axes, run));
  report.add(packets);
  show_packets(report, packets, settings, result->counters.get());
  add_how_it_ran(report, settings, *result);
  if (explanation.what_ifs.empty()) report.next("--what-if, --report step.html");

  add_settings_fact(report, settings);
  report.add({{"jobs", "jobs", jobs}});
  if (changes) draw_baseline(report, *changes);
  draw_simulation(report, settings, result);
  return report;
}

}  // namespace astra::tools
