#include "tools/output/inspection.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <tuple>

#include <fmt/core.h>

#include "tools/output/hardware.hpp"
#include "tools/output/model_json.hpp"
#include "tools/report/report.hpp"
#include "tools/text/layout.hpp"

namespace astra {
namespace {

constexpr std::size_t kTalliesShown = 12;
constexpr std::size_t kFactColumn = 17;

struct FormatFacts {
  std::string_view key;
  std::string_view description;
  bool sizes_shards = false;  ///< Its all-gathers give one shard, and not the gathered total.
};

/// In the order of `WorkloadFormat`.
constexpr auto kFormatFacts = std::to_array<FormatFacts>({
    {"model", "a step generated from a model", false},
    {"chakra", "a Chakra trace", true},
    {"astra-sim-text", "a text workload of ASTRA-sim 1.0", true},
    {"simai-text", "a text workload of SimAI or AICB", false},
});

std::string fact_line(std::string_view label, std::string_view text) {
  return format_entry(label, text, kFactColumn);
}

/// In each of the units that files and data sheets use.
std::string rate_in_all_units(Bandwidth rate) {
  return fmt::format("{:.5g} GB/s = {:.5g} Gb/s = {:.5g} GiB/s", gigabytes_per_second(rate),
                     8 * gigabytes_per_second(rate),
                     static_cast<double>(rate.bytes_per_second) / 0x1p30);
}

std::string known_npu_figures(const Npu& npu) {
  std::string text = npu.name;
  const auto add = [&](const std::string& part) { text += (text.empty() ? "" : ", ") + part; };
  if (npu.peak_bf16 > 0) add(fmt::format("{:.5g} TFLOP/s in bf16", npu.peak_bf16 / 1e12));
  if (npu.memory > Bytes{}) add(format_size(npu.memory) + " of memory");
  if (npu.memory_bandwidth > Bandwidth{}) {
    add(format_bandwidth(npu.memory_bandwidth) + " to its memory");
  }
  return text.empty() ? "nothing is known of it" : text;
}

std::string cluster_facts_text(const Cluster& cluster, const ClusterFacts& facts) {
  std::string text = fmt::format("{}: a cluster of {}\n", cluster.name, counted(facts.npus, "NPU"));
  text += fact_line("NPU", known_npu_figures(cluster.npu));
  for (const DimensionSpec& dimension : cluster.network.dimensions) {
    text += fact_line(dimension.name, describe(dimension));
  }
  const bool is_even = facts.least_injection == facts.most_injection;
  text += fact_line("Out of an NPU", rate_in_all_units(facts.least_injection) +
                                         (is_even ? ", over all its links" : " at least"));
  if (!is_even) text += fact_line("", rate_in_all_units(facts.most_injection) + " at most");
  text += fact_line("Diameter", counted(facts.diameter, "link"));
  if (!cluster.network.faults.empty()) {
    text += fact_line("Slow or down", counted(std::ssize(cluster.network.faults), "link"));
  }
  if (facts.idle_npus > 0 && facts.idle_npus < facts.npus) {
    text += fact_line("Idle", counted(facts.idle_npus, "NPU"));
  }
  return text + "\n" + hardware_table(cluster);
}

/// Groups of one size that run the same collectives share a row. The most bytes come first.
std::string tallies_table(const JobFacts& job) {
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
  if (all.empty()) return "";

  std::vector<TableRow> rows{{"  Collective", "ranks", "count", "bytes in all", "on each of"}};
  for (const auto& [key, alike] : all) {
    if (rows.size() > kTalliesShown) break;
    const Group& group = groups[alike.first.group];
    rows.push_back({fmt::format("  {}", name_of(alike.first.kind, kCollectiveKinds)),
                    format_count(std::ssize(group.ranks)), format_count(alike.first.count),
                    format_size(alike.first.size),
                    alike.groups == 1 ? fmt::format("group \"{}\"", group.name)
                                      : fmt::format("{}, such as \"{}\"",
                                                    counted(alike.groups, "group"), group.name)});
  }
  std::string text = "\n" + format_table(rows, "<>>><");
  if (all.size() > kTalliesShown) {
    text += fmt::format("  and {} more, which --json lists\n", all.size() - kTalliesShown);
  }
  return text;
}

std::string job_facts_text(const JobFacts& job) {
  const Census& census = job.census;
  const FormatFacts& format = kFormatFacts[index_of(job.loaded.workload.format)];
  std::string text = fmt::format("{}: {}\n", job.name, format.description);
  if (const auto& planned = job.loaded.model) {
    text += fact_line("Plan", describe_plan(planned->resolved.plan));
    for (const std::string& assumption : planned->resolved.assumptions) {
      text += fact_line("Assumed", assumption);
    }
  }
  text += fact_line("Ranks", fmt::format("{}, with {}", format_count(census.ranks),
                                         counted(census.programs, "distinct program")));
  std::string nodes;
  for (const auto& [name, kind] : kNodeKinds) {
    if (const std::int64_t count = census.nodes[index_of(kind)]; count > 0) {
      nodes += fmt::format("{} {}, ", format_count(count), name);
    }
  }
  text += fact_line("Nodes", nodes + "over all ranks");
  if (census.nodes[index_of(NodeKind::send)] > 0) {
    text += fact_line("Sends", format_size(census.sent) + " in all");
  }
  const auto is_gather = [](const CollectiveTally& tally) {
    return tally.kind == CollectiveKind::all_gather;
  };
  if (std::ranges::any_of(census.collectives, is_gather)) {
    text += fact_line("All-gathers", format.sizes_shards
                                         ? "the file gives one shard; below is the gathered total"
                                         : "sizes are the gathered total, as given");
  }
  text += fact_line("Checked", "all sends, receives and collectives match, and none deadlocks");
  return text + tallies_table(job);
}

Json dimension_facts_json(const DimensionSpec& dimension) {
  Json json{{"name", dimension.name},
            {"topology", name_of(dimension.shape, kShapes)},
            {"size", dimension.size},
            {"description", describe(dimension)}};
  if (dimension.shape == Shape::graph) return json;  // Each of its links has figures of its own.
  constexpr std::array kRateKeys{"bandwidth_GBps", "link_bandwidth_GBps", "shared_bandwidth_GBps"};
  json[kRateKeys[index_of(dimension.bandwidth_of)]] = gigabytes_per_second(dimension.bandwidth);
  json["latency_ns"] = to_nanoseconds(dimension.latency);
  return json;
}

Json cluster_facts_json(const Cluster& cluster, const ClusterFacts& facts) {
  return {{"name", cluster.name},
          {"npus", facts.npus},
          {"idle_npus", facts.idle_npus},
          {"npu",
           {{"name", cluster.npu.name},
            {"peak_bf16_flops_per_second", cluster.npu.peak_bf16},
            {"memory_bytes", cluster.npu.memory.count},
            {"memory_bandwidth_GBps", gigabytes_per_second(cluster.npu.memory_bandwidth)}}},
          {"dimensions", json_list(cluster.network.dimensions, dimension_facts_json)},
          {"least_injection_GBps", gigabytes_per_second(facts.least_injection)},
          {"most_injection_GBps", gigabytes_per_second(facts.most_injection)},
          {"diameter_links", facts.diameter}};
}

Json job_facts_json(const JobFacts& job) {
  const Workload& workload = job.loaded.workload;
  const FormatFacts& format = kFormatFacts[index_of(workload.format)];
  Json json{{"name", job.name},
            {"format", format.key},
            {"all_gather_size_in_file", format.sizes_shards ? "shard" : "total"},
            {"ranks", job.census.ranks},
            {"programs", job.census.programs},
            {"sent_bytes", job.census.sent.count}};
  if (const auto& planned = job.loaded.model) {
    json["plan"] = plan_json(planned->resolved);
    json["assumptions"] = planned->resolved.assumptions;
  }
  for (const auto& [name, kind] : kNodeKinds) {
    json["program_nodes"][std::string{name}] = job.census.nodes[index_of(kind)];
  }
  json["collectives"] = json_list(job.census.collectives, [&](const CollectiveTally& tally) {
    return Json{{"kind", name_of(tally.kind, kCollectiveKinds)},
                {"group", workload.groups[tally.group].name},
                {"ranks", workload.groups[tally.group].ranks.size()},
                {"count", tally.count},
                {"total_bytes", tally.size.count}};
  });
  return json;
}

}  // namespace

std::string inspection_summary(const Cluster& cluster, const Inspection& inspection) {
  std::string text = inspection.cluster ? cluster_facts_text(cluster, *inspection.cluster) : "";
  for (const JobFacts& job : inspection.jobs) {
    text.append(text.empty() ? "" : "\n").append(job_facts_text(job));
  }
  return text;
}

Json inspection_json(const Cluster& cluster, const Inspection& inspection) {
  Json body = Json::object();
  if (inspection.cluster) {
    body["cluster"] = cluster_facts_json(cluster, *inspection.cluster);
    body["hardware"] = hardware_json(cluster);
  }
  body["jobs"] = json_list(inspection.jobs, job_facts_json);
  return body;
}

}  // namespace astra
