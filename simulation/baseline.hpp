#pragma once

#include <string>
#include <vector>

#include "astra_core/facts/facts.hpp"
#include "astra_core/io/document.hpp"

// The comparison of a run with a baseline: an earlier result that `simulate --json` wrote.

namespace astra::simulation {

/// One time, in the baseline and now.
struct TimeChange {
  std::string key;  ///< As in the JSON: "idle_ns".
  std::string label;
  Time before{};
  Time after{};
};

/// One setting, in the baseline and now. A value is empty if that run has no such setting.
struct SettingChange {
  std::string key;
  std::string before;
  std::string after;
};

struct BaselineChanges {
  std::string file;
  TimeChange step;
  std::vector<TimeChange> breakdown;
  std::vector<TimeChange> critical_path;  ///< Empty if the earlier result has none.
  /// The settings that differ: the batch first, and the rest by key.
  std::vector<SettingChange> settings;
};

/// Refuses a file that is not a result of `simulate --json`.
[[nodiscard]] Value read_baseline(const std::string& path);

/// Compares this run with the baseline. `now` has this run's facts, under the keys of the JSON, and
/// `scenario` has its settings.
[[nodiscard]] BaselineChanges compare_with_baseline(const Value& baseline,
                                                    std::span<const Fact> now,
                                                    const Value& scenario);

}  // namespace astra::simulation
