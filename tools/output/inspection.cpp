#include "tools/output/inspection.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <tuple>

#include <fmt/core.h>

#include "tools/output/hardware.hpp"
#include "tools/output/model.hpp"
#include "tools/report/report.hpp"

namespace astra::tools {

using simulation::JobFacts;
using workloads::CollectiveTally;
using workloads::Group;

namespace {

constexpr std::size_t kTalliesShown = 12;

struct FormatFacts {
  std::string_view key;
  std::string_view description;
  bool sizes_shards = false;  ///< Its all-gathers give one shard, and not the gathered total.
};

/// A row for each `WorkloadFormat`, in its order.
constexpr auto kFormatFacts = std::to_array<FormatFacts>({
    {.key = "model", .description = "a step generated from a model"},
    {.key = "chakra", .description = "a Chakra trace", .sizes_shards = true},
    {.key = "astra-sim-text",
     .description = "a text workload of ASTRA-sim 1.0",
     .sizes_shards = true},
    {.key = "simai-text", .description = "a text workload of SimAI or AICB"},
    {.key = "profile", .description = "a PyTorch profile"},
});
static_assert(kFormatFacts.size() == index_of(workloads::WorkloadFormat::profile) + 1U);

/// A bandwidth in each of the units that files and data sheets use.
constexpr FactUnit kRateInAllUnits{"GB/s", [](double rate) {
                                     return fmt::format("{:.5g} GB/s = {:.5g} Gb/s = {:.5g} GiB/s",
                                                        rate, 8 * rate, rate * 1e9 / 0x1p30);
                                   }};

std::string known_npu_figures(const workloads::Npu& npu) {
  std::string text = npu.name;
  const auto add = [&](const std::string& part) { text += (text.empty() ? "" : ", ") + part; };
  if (npu.peak_bf16 > 0) add(fmt::format("{:.5g} TFLOP/s in bf16", npu.peak_bf16 / 1e12));
  if (npu.memory > Bytes{}) add(format_size(npu.memory) + " of memory");
  if (npu.memory_bandwidth > Bandwidth{}) {
    add(format_bandwidth(npu.memory_bandwidth) + " to its memory");
  }
  return text.empty() ? "nothing is known of it" : text;
}

Facts dimension_facts(const topologies::DimensionSpec& dimension) {
  constexpr std::array kRateKeys{"bandwidth_GBps", "link_bandwidth_GBps", "shared_bandwidth_GBps"};
  const bool is_regular =
      dimension.shape != topologies::Shape::graph;  // A graph's links each have their own.
  return {{"name", "dimension", dimension.name},
          {"topology", "shape", name_of(dimension.shape, topologies::kShapes)},
          {"size", "size", dimension.size},
          {"description", "description", topologies::describe(dimension)},
          {kRateKeys[index_of(dimension.bandwidth_of)], "bandwidth",
           only_if(is_regular, dimension.bandwidth)},
          {"latency_ns", "latency of a link", only_if(is_regular, dimension.latency)}};
}

void add_cluster(Report& report, const simulation::Cluster& cluster,
                 const simulation::ClusterFacts& facts) {
  const workloads::Npu& npu = cluster.npu;
  report.add(
      {{"cluster", "cluster",
        Facts{
            {"name", "name", cluster.name},
            {"npus", "NPUs", facts.npus},
            {"idle_npus", "idle NPUs", facts.idle_npus},
            {"npu", "NPU",
             Facts{{"name", "name", npu.name},
                   {"peak_bf16_flops_per_second", "peak in bf16", npu.peak_bf16, unit::flop_rate},
                   {"memory_bytes", "memory", npu.memory},
                   {"memory_bandwidth_GBps", "memory bandwidth", npu.memory_bandwidth}}},
            {"dimensions", "dimensions", each(cluster.network.dimensions, dimension_facts)},
            {"least_injection_GBps", "least out of an NPU", facts.least_injection, kRateInAllUnits},
            {"most_injection_GBps", "most out of an NPU", facts.most_injection, kRateInAllUnits},
            {"diameter_links", "links on the longest route", facts.diameter}}},
       hardware_fact(cluster)});
  report.heading(fmt::format("{}: a cluster of {}", cluster.name, counted(facts.npus, "NPU")));
  report.line("  NPU", "{}", known_npu_figures(npu));
  for (const topologies::DimensionSpec& dimension : cluster.network.dimensions) {
    report.line("  " + dimension.name, "{}", topologies::describe(dimension));
  }
  const bool is_even = facts.least_injection == facts.most_injection;
  report.line("  Out of an NPU", is_even ? "{cluster.least_injection_GBps}, over all its links"
                                         : "{cluster.least_injection_GBps} at least");
  if (!is_even) report.line("", "{cluster.most_injection_GBps} at most");
  report.line("  Diameter", "{}", counted(facts.diameter, "link"));
  if (!cluster.network.faults.empty()) {
    report.line("  Slow or down", "{}", counted(std::ssize(cluster.network.faults), "link"));
  }
  if (facts.idle_npus > 0 && facts.idle_npus < facts.npus) {
    report.line("  Idle", "{}", counted(facts.idle_npus, "NPU"));
  }
  report.show(hardware_rows(cluster, cluster.network), {.title = "Hardware"});
  if (!report.at("hardware.unpriced").value.items().empty()) {
    report.note(report.fill("Without a price: {hardware.unpriced}"));
  }
  if (report.at("hardware.power_watts").value.is_number()) {
    report.line("Power",
                "{hardware.power_watts} at full load and {hardware.idle_power_watts} at rest, "
                "without cooling");
  }
}

Facts tally_facts(const CollectiveTally& tally, const Group& group) {
  return {{"kind", "kind", name_of(tally.kind, kCollectiveKinds)},
          {"group", "group", group.name},
          {"ranks", "ranks", group.ranks.size()},
          {"count", "count", tally.count},
          {"total_bytes", "bytes in all", tally.size}};
}

/// The job's collectives, most bytes first. Communicators of one size that run the same collectives
/// share a row.
Rows alike_tallies(const JobFacts& job) {
  struct Alike {
    CollectiveTally first;
    std::int64_t groups = 0;
  };
  const std::vector<Group>& groups = job.loaded.workload.groups;
  std::map<std::tuple<Bytes, std::int64_t, std::size_t, CollectiveKind>, Alike, std::greater<>> all;
  for (const CollectiveTally& tally : job.census.collectives) {
    const std::tuple key{tally.size, tally.count, groups[tally.group].ranks.size(), tally.kind};
    ++all.try_emplace(key, Alike{tally}).first->second.groups;
  }
  return each(all, [&](const auto& entry) {
    const Alike& alike = entry.second;
    const Group& group = groups[alike.first.group];
    const std::string which =
        alike.groups == 1 ? "group" : counted(alike.groups, "group") + ", such as";
    return tally_facts(alike.first, group) +
           Facts{{"on each of", fmt::format("{} \"{}\"", which, group.name)}};
  });
}

Facts inspected_job_facts(const JobFacts& job) {
  const workloads::Workload& workload = job.loaded.workload;
  const FormatFacts& format = kFormatFacts[index_of(workload.format)];
  const auto& planned = job.loaded.model;
  const auto count = [&](const Named<workloads::OpKind>& kind) {
    return Fact{kind.name, kind.name, job.census.ops[index_of(kind.value)]};
  };
  const auto row = [&](const CollectiveTally& tally) {
    return tally_facts(tally, workload.groups[tally.group]);
  };
  return {
      {"name", "job", job.name},
      {"format", "format", format.key},
      {"all_gather_size_in_file", "what its all-gathers' sizes are",
       format.sizes_shards ? "shard" : "total"},
      {"ranks", "ranks", job.census.ranks},
      {"programs", "distinct programs", job.census.programs},
      {"sent_bytes", "bytes of all sends", job.census.sent},
      {"plan", "plan", planned ? Datum(plan_facts(planned->resolved)) : Datum{}},
      {"assumptions", "what was assumed", planned ? Datum(planned->resolved.assumptions) : Datum{}},
      {"program_nodes", "operations of all ranks", each(workloads::kOpKinds, count)},
      {"collectives", "collectives", each(job.census.collectives, row)}};
}

void show_job(Report& report, const JobFacts& job) {
  const workloads::Census& census = job.census;
  const FormatFacts& format = kFormatFacts[index_of(job.loaded.workload.format)];
  report.heading(fmt::format("{}: {}", job.name, format.description));
  if (const auto& planned = job.loaded.model) {
    report.line("  Plan", "{}", workloads::describe_plan(planned->resolved.plan));
    report.line("  Assumed", "{}", fmt::join(planned->resolved.assumptions, " "));
  }
  report.line("  Ranks", "{}, with {}", format_count(census.ranks),
              counted(census.programs, "distinct program"));
  std::string ops;
  for (const auto& [name, kind] : workloads::kOpKinds) {
    if (const std::int64_t count = census.ops[index_of(kind)]; count > 0) {
      ops += fmt::format("{} {}, ", format_count(count), name);
    }
  }
  report.line("  Operations", "{}over all ranks", ops);
  if (census.ops[index_of(workloads::OpKind::send)] > 0) {
    report.line("  Sends", "{} in all", format_size(census.sent));
  }
  if (std::ranges::count(census.collectives, CollectiveKind::all_gather, &CollectiveTally::kind) >
      0) {
    report.line("  All-gathers", format.sizes_shards
                                     ? "the file gives one shard; below is the gathered total"
                                     : "sizes are the gathered total, as given");
  }
  report.line("  Checked", "all sends, receives and collectives match, and none deadlocks");
  report.show(alike_tallies(job),
              {.title = "Collectives",
               .columns = {"kind", "ranks", "count", "total_bytes", "on each of"},
               .most = kTalliesShown});
}

}  // namespace

Report inspection_report(const simulation::Cluster& cluster,
                         const simulation::Inspection& inspection) {
  Report report{.warnings = inspection.warnings};
  if (inspection.cluster) add_cluster(report, cluster, *inspection.cluster);
  report.add({{"jobs", "jobs", each(inspection.jobs, inspected_job_facts)}});
  for (const JobFacts& job : inspection.jobs) show_job(report, job);
  return report;
}

}  // namespace astra::tools
