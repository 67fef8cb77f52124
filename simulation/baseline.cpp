#include "simulation/baseline.hpp"

#include <algorithm>
#include <map>
#include <span>

#include <nlohmann/json.hpp>

#include "astra_core/io/file.hpp"
#include "astra_core/text.hpp"

namespace astra::simulation {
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

TimeChange change_of(const Value& before, const Fact& now) {
  return {.key = now.key,
          .label = now.label,
          .before = baseline_time(before, now.key),
          .after = from_picoseconds(now.value.number() * 1e3)};
}

/// The changes in those times of a group of facts that both runs have.
std::vector<TimeChange> changes_in(const Value& before, const Fact& group) {
  std::vector<TimeChange> changes;
  for (const Fact& now : group.value.members()) {
    if (now.value.is_number() && before.find(now.key) != nullptr) {
      changes.push_back(change_of(before, now));
    }
  }
  return changes;
}

/// A result of the first release has no `host_ns`. It counted a model's wait for the host as
/// compute and a trace's as idle, so this run's is counted in the same way.
std::vector<TimeChange> breakdown_changes(const Value& baseline, const Fact& breakdown) {
  const Value& before = baseline_entry(baseline, "breakdown");
  std::vector<TimeChange> changes = changes_in(before, breakdown);
  if (before.find("host_ns") != nullptr) return changes;
  const std::string_view key = baseline.find("plan") != nullptr ? "compute_ns" : "idle_ns";
  std::ranges::find(changes, key, &TimeChange::key)->after +=
      from_picoseconds(find_fact(breakdown.value.members(), "host_ns")->value.number() * 1e3);
  return changes;
}

/// Refuses a bad figure before the simulation, and not after it.
void check_baseline(const Value& baseline) {
  baseline_time(baseline, "time_ns");
  for (const char* key : {"compute_ns", "exposed_communication_ns", "idle_ns"}) {
    baseline_time(baseline_entry(baseline, "breakdown"), key);
  }
  for (const Value* group : {baseline.find("breakdown"), baseline.find("critical_path")}) {
    if (group == nullptr) continue;
    for (const Value& entry : group->entries()) {
      if (entry.key.ends_with("_ns")) baseline_time(*group, entry.key);
    }
  }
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
  check_baseline(baseline);
  return baseline;
}

BaselineChanges compare_with_baseline(const Value& baseline, std::span<const Fact> now,
                                      const Value& scenario) {
  BaselineChanges comparison{
      .file = baseline.where().file,
      .step = change_of(baseline, *find_fact(now, "time_ns")),
      .breakdown = breakdown_changes(baseline, *find_fact(now, "breakdown"))};
  if (const Value* path = baseline.find("critical_path")) {
    comparison.critical_path = changes_in(*path, *find_fact(now, "critical_path"));
  }
  const Value* before = baseline.find("settings");
  if (before == nullptr) return comparison;

  std::map<std::string, SettingChange> changes;
  note_settings(*before, "", &SettingChange::before, changes);
  note_settings(scenario, "", &SettingChange::after, changes);
  if (const Value* plan = baseline.find("plan"); plan != nullptr) {
    // What both runs left to astra, such as the batch, may have come out differently.
    std::map<std::string, SettingChange> resolved;
    note_settings(*plan, "plan", &SettingChange::before, resolved);
    for (auto& [key, change] : changes) {
      const Fact* fact = find_fact(now, key);
      if (change.before != "auto" || change.after != "auto" || !resolved.contains(key) ||
          fact == nullptr) {
        continue;
      }
      const bool is_text = fact->value.kind() == Datum::Kind::text;
      change = {.before = resolved[key].before,
                .after = is_text ? fact->value.text() : fact->value.for_programs()};
    }
  }
  for (const auto& [key, change] : changes) {
    if (change.before != change.after)
      comparison.settings.push_back({.key = key, .before = change.before, .after = change.after});
  }
  // Keys that only one side has, such as those of a later release, say the least.
  std::ranges::stable_partition(comparison.settings, [](const SettingChange& change) {
    return !change.before.empty() && !change.after.empty();
  });
  // Another batch makes a step another amount of work, so that change is listed first.
  std::ranges::stable_partition(comparison.settings, [](const SettingChange& change) {
    return change.key == "plan.global_batch";
  });
  return comparison;
}

}  // namespace astra::simulation
