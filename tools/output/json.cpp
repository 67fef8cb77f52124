#include "tools/output/json.hpp"

#include <algorithm>

#include "simulation/analysis/packet_caveat.hpp"
#include "simulation/settings/resolve.hpp"
#include "tools/explain/parts.hpp"
#include "tools/output/hardware.hpp"
#include "tools/output/model_json.hpp"
#include "tools/output/packets_json.hpp"
#include "tools/output/parallel_axes.hpp"
#include "tools/output/recorded_json.hpp"
#include "tools/report/report.hpp"

namespace astra {
namespace {

Json setting_json(const Value& value) {
  if (value.kind == Value::Kind::list) return json_list(value.children, setting_json);
  if (value.kind == Value::Kind::map) {
    Json map = Json::object();
    for (const Value& entry : value.children) map[entry.key] = setting_json(entry);
    return map;
  }
  // A number or a truth value goes without quotes, if that leaves its text as it is.
  Json plain = Json::parse(value.text, nullptr, false);
  const bool is_plain = (plain.is_number() || plain.is_boolean()) && plain.dump() == value.text;
  return is_plain ? plain : Json(value.text);
}

Json axis_json(const AxisUse& axis) {
  return {{"name", axis.name},
          {"traffic_bytes", axis.bytes},
          {"busiest_link", axis.busiest_link},
          {"busiest_link_ns", to_nanoseconds(axis.busiest_link_time)},
          {"ecmp_collisions", axis.collisions}};
}

Json use_json(const CollectiveUse& use) {
  return {{"kind", name_of(use.kind, kCollectiveKinds)},
          {"ranks", use.members},
          {"algorithm", use.algorithm},
          {"chunks", use.chunks},
          {"count", use.count},
          {"smallest_bytes", use.smallest.count},
          {"largest_bytes", use.largest.count}};
}

Json parts_json(const auto& whole, const auto& parts) {
  Json json;
  for (const auto& part : parts) json[std::string{part.key}] = to_nanoseconds(whole.*part.time);
  return json;
}

Json critical_path_json(const CriticalPath& path) {
  const auto named = [](const NamedTime& entry) {
    return Json{{"name", entry.name}, {"time_ns", to_nanoseconds(entry.time)}};
  };
  Json json = parts_json(path, kPathParts);
  json["by_kind"] = json_list(path.by_kind, named);
  json["by_group"] = json_list(path.by_group, named);
  json["by_dimension"] = json_list(path.by_dimension, named);
  json["by_operation"] = json_list(path.by_operation, named);
  return json;
}

/// Null where all of the time goes.
Json speedup_json(Time before, Time after) {
  if (after == Time{} && before != after) return nullptr;
  return time_ratio(before, after, 1);
}

Json explanation_json(const Explanation& explanation, Time step) {
  Json json{{"lower_bound_ns", to_nanoseconds(explanation.lower_bound)},
            {"bottleneck",
             {{"cause", name_of(explanation.bottleneck.cause, kCauseNames)},
              {"sentence", explanation.bottleneck.sentence}}},
            {"critical_path", critical_path_json(explanation.critical_path)}};
  if (const auto& times = explanation.recorded) json["profile"] = recorded_json(*times);
  for (const auto& [change, time] : explanation.what_ifs) {
    json["what_ifs"].push_back({{"change", change},
                                {"time_ns", to_nanoseconds(time)},
                                {"speedup", speedup_json(step, time)}});
  }
  return json;
}

Json baseline_json(const BaselineChanges& comparison) {
  const auto earlier = [](const std::vector<TimeChange>& parts) {
    Json json = Json::object();
    for (const TimeChange& part : parts) json[part.key] = to_nanoseconds(part.before);
    return json;
  };
  const auto changed = [](const SettingChange& setting) {
    return Json{{"key", setting.key}, {"before", setting.before}, {"after", setting.after}};
  };
  return {{"file", comparison.file},
          {"time_ns", to_nanoseconds(comparison.step.before)},
          {"speedup", speedup_json(comparison.step.before, comparison.step.after)},
          {"breakdown", earlier(comparison.breakdown)},
          {"critical_path", earlier(comparison.critical_path)},
          {"changed_settings", json_list(comparison.settings, changed)}};
}

Json job_json(const JobResult& job, const std::shared_ptr<const Result>& owner, Report& report) {
  Json json{{"name", job.name}, {"time_ns", to_nanoseconds(job.time())}};
  if (job.time_alone) {
    json["steps"] = job.steps;
    json["time_alone_ns"] = to_nanoseconds(*job.time_alone);
    json["slowdown"] =
        *job.time_alone == Time{} ? 1 : to_seconds(job.time()) / to_seconds(*job.time_alone);
  }
  json.update({{"ranks", job.ranks.size()},
               {"programs", job.programs},
               {"program_nodes", job.nodes},
               {"domains", job.domains},
               {"last_rank", job.last_rank},
               {"breakdown", parts_json(job.ranks[job.last_rank], kRankParts)}});
  const auto by_axis = [](const AxisTimes& times) {
    Json axes;
    for (const auto& [name, axis] : kParallelAxisNames) {
      axes[std::string{name}] = {{"exposed_ns", to_nanoseconds(times.exposed[index_of(axis)])},
                                 {"hidden_ns", to_nanoseconds(times.hidden[index_of(axis)])}};
    }
    return axes;
  };
  json["communication"] = by_axis(job.last);
  json["busiest"] = {{"rank", job.busiest_rank},
                     {"breakdown", parts_json(job.breakdown(), kRankParts)},
                     {"communication", by_axis(job.busiest)}};
  if (job.model) json["mfu"] = job.model->throughput.mfu;
  // A list for each figure is far smaller than an object for each rank.
  const auto by_rank = [&](Time RankResult::* figure) {
    const auto at = [owner, ranks = job.ranks.data(), figure](std::size_t rank) {
      return to_nanoseconds(ranks[rank].*figure);
    };
    return report.add_array({job.ranks.size(), at});
  };
  json["by_rank"] = {{"finish_ns", by_rank(&RankResult::finish)},
                     {"compute_ns", by_rank(&RankResult::compute)},
                     {"exposed_communication_ns", by_rank(&RankResult::exposed_communication)},
                     {"idle_ns", by_rank(&RankResult::idle)},
                     {"host_ns", by_rank(&RankResult::host)}};
  return json;
}

Json timing_json(const CollectiveTiming& row) {
  Json json{{"size_bytes", row.size.count},
            {"time_ns", to_nanoseconds(row.time)},
            {"sent_bytes", row.sent_bytes},
            {"algbw_GBps", row.algorithm_bandwidth / 1e9},
            {"busbw_GBps", row.bus_bandwidth / 1e9},
            {"lower_bound_ns", to_nanoseconds(row.bound)},
            {"algorithm", row.use.algorithm},
            {"chunks", row.use.chunks},
            {"dimensions", json_list(row.axes, axis_json)}};
  add_packets_json(json, row.counters.get(), ClassMeaning::parallel_axis, "");
  return json;
}

}  // namespace

void add_simulation_data(Report& report, const Settings& settings,
                         const std::shared_ptr<const Result>& kept_result,
                         const std::optional<BaselineChanges>& comparison) {
  const Result& result = *kept_result;
  const JobResult& job = result.jobs.front();
  Json body{{"time_ns", to_nanoseconds(job.time())}};
  if (job.model) body.update(model_step_json(*job.model));
  if (const auto note = given_compute_note(job, settings.cluster.npu)) {
    body["assumptions"].push_back(*note);
  }
  body.update(explanation_json(result.explanation, job.time()));
  if (comparison) body["baseline"] = baseline_json(*comparison);
  body.update({{"npus", result.npus},
               {"idle_npus", result.idle_npus},
               {"backend", name_of(result.backend, kBackends)},
               {"grain", name_of(result.grain, kGrains)},
               {"breakdown", parts_json(job.ranks[job.last_rank], kRankParts)},
               {"collectives", json_list(result.collectives, use_json)},
               {"sent_bytes", result.sent_bytes},
               {"dimensions", json_list(result.axes, axis_json)},
               {"hardware", hardware_json(settings.cluster, result.network_in_use)},
               {"simulated",
                {{"ranks", result.simulated_ranks},
                 {"nodes", result.simulated_nodes},
                 {"transfers", result.transfers},
                 {"remembered_collectives", result.remembered_collectives},
                 {"not_folded_because", result.not_folded_because}}}});
  add_packets_json(body, result.counters.get(), ClassMeaning::parallel_axis,
                   packet_caveat(settings, result.collectives, result.axes, whole_run(result)));
  // A sweep's table has no use for these, and writing the settings out takes longer than a small
  // run.
  if (settings.shared == nullptr) {
    body["settings"] = setting_json(to_scenario(settings));
    body["jobs"] = json_list(
        result.jobs, [&](const JobResult& each) { return job_json(each, kept_result, report); });
  }
  report.data = std::move(body);
}

Json collective_json(const Settings& settings, CollectiveKind kind,
                     const CollectiveTimings& timings) {
  return {{"kind", name_of(kind, kCollectiveKinds)},
          {"npus", timings.members},
          {"backend", name_of(settings.backend, kBackends)},
          {"grain", name_of(timings.grain, kGrains)},
          {"hardware", hardware_json(settings.cluster)},
          {"rows", json_list(timings.rows, timing_json)}};
}

Json traffic_json(const Settings& settings, const TrafficResult& result) {
  Json body{{"time_ns", to_nanoseconds(std::ranges::max(result.finishes))},
            {"flows", result.finishes.size()},
            {"sent_bytes", result.sent_bytes},
            {"backend", name_of(settings.backend, kBackends)},
            {"dimensions", json_list(result.axes, axis_json)},
            {"hardware", hardware_json(settings.cluster)}};
  add_packets_json(body, result.counters.get(), ClassMeaning::receiver,
                   packet_caveat(settings, result));
  return body;
}

Json presets_json(std::span<const PresetEntry> presets) {
  const auto entry_json = [](const PresetEntry& preset) {
    return Json{{"kind", preset.kind},
                {"name", preset.name},
                {"description", preset.description},
                {"yaml", preset.text}};
  };
  return {{"presets", json_list(presets, entry_json)}};
}

}  // namespace astra
