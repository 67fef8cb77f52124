#include "tools/explain/baseline.hpp"

#include <algorithm>
#include <map>
#include <span>

#include <nlohmann/json.hpp>

#include "astra_core/io/file.hpp"
#include "astra_core/text.hpp"
#include "simulation/settings/resolve.hpp"
#include "tools/explain/parts.hpp"
#include "tools/output/model_json.hpp"

namespace astra {
namespace {

constexpr std::string_view kBaselineHint =
    "--baseline takes what \"astra simulate ... --json > RESULT.json\" wrote";

const Value& baseline_entry(const Value& map, std::string_view key) {
  const Value* entry = map.kind == Value::Kind::map ? map.find(key) : nullptr;
  if (entry == nullptr) {
    throw InputError{map.where(), fmt::format("the result has no \"{}\"", key), kBaselineHint};
  }
  return *entry;
}

Time baseline_time(const Value& map, std::string_view key) {
  return parse_time_in(baseline_entry(map, key).field(), 1ns);
}

std::vector<TimeChange> changes_in(const Value& before, const auto& after, const auto& parts) {
  std::vector<TimeChange> changes;
  changes.reserve(parts.size());
  for (const auto& part : parts) {
    changes.push_back({std::string{part.key}, std::string{part.label},
                       baseline_time(before, part.key), after.*part.time});
  }
  return changes;
}

/// The first release had no `host_ns` here: a model's was in its compute, and a trace's was idle.
std::vector<TimeChange> breakdown_changes(const Value& baseline, RankResult last) {
  static_assert(kRankParts.back().time == &RankResult::host);
  const Value& before = baseline_entry(baseline, "breakdown");
  if (before.find(kRankParts.back().key) != nullptr) return changes_in(before, last, kRankParts);
  (baseline.find("plan") != nullptr ? last.compute : last.idle) += last.host;
  return changes_in(before, last, std::span{kRankParts}.first(kRankParts.size() - 1));
}

BaselineChanges compare_times(const Value& baseline, const RankResult& last,
                              const CriticalPath& path) {
  BaselineChanges comparison{
      .file = baseline.where().file,
      .step = {"time_ns", "Step time", baseline_time(baseline, "time_ns"), last.finish},
      .breakdown = breakdown_changes(baseline, last)};
  if (const Value* before = baseline.find("critical_path")) {
    comparison.critical_path = changes_in(*before, path, kPathParts);
  }
  return comparison;
}

/// Notes each scalar on one `side` of its change, under a key as `--set` would name it.
void note_settings(const Value& value, const std::string& key, std::string SettingChange::* side,
                   std::map<std::string, SettingChange>& changes) {
  if (value.kind == Value::Kind::scalar) changes[key].*side = value.text;
  for (std::size_t index = 0; index < value.children.size(); ++index) {
    const Value& child = value.children[index];
    std::string step = child.key;
    if (value.kind == Value::Kind::list) {
      const Value* name = child.kind == Value::Kind::map ? child.find("name") : nullptr;
      step = name != nullptr ? name->text : std::to_string(index);
    }
    note_settings(child, key.empty() ? step : fmt::format("{}.{}", key, step), side, changes);
  }
}

}  // namespace

Value read_baseline(const std::string& path) {
  const std::string text = read_text(path);
  if (!trim_space(text).starts_with('{')) {
    throw InputError{{path}, "this is not a result in JSON", kBaselineHint};
  }
  Value baseline = parse_json(text, path);
  compare_times(baseline, {}, {});  // To refuse a bad figure now, and not after the simulation.
  return baseline;
}

BaselineChanges compare(const Value& baseline, const Settings& settings, const Result& result) {
  const JobResult& job = result.jobs.front();
  BaselineChanges comparison =
      compare_times(baseline, job.ranks[job.last_rank], result.explanation.critical_path);
  const Value* before = baseline.find("settings");
  if (before == nullptr) return comparison;

  std::map<std::string, SettingChange> changes;
  note_settings(*before, "", &SettingChange::before, changes);
  note_settings(to_scenario(settings), "", &SettingChange::after, changes);
  if (const Value* plan = baseline.find("plan"); plan != nullptr && job.model) {
    // What both runs left to astra, such as the batch, may have come out differently.
    std::map<std::string, SettingChange> resolved;
    note_settings(*plan, "plan", &SettingChange::before, resolved);
    note_settings(parse_json(plan_json(job.model->planned.resolved).dump(), ""), "plan",
                  &SettingChange::after, resolved);
    for (auto& [key, change] : changes) {
      if (change.before == "auto" && change.after == "auto" && resolved.contains(key))
        change = resolved[key];
    }
  }
  for (const auto& [key, change] : changes) {
    if (change.before != change.after)
      comparison.settings.push_back({key, change.before, change.after});
  }
  // With another batch, a step is other work: that must not be lost among the rest.
  std::ranges::stable_partition(comparison.settings, [](const SettingChange& change) {
    return change.key == "plan.global_batch";
  });
  return comparison;
}

}  // namespace astra
