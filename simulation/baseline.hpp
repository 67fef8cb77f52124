#pragma once

#include <string>
#include <vector>

#include "astra_core/facts/facts.hpp"
#include "astra_core/io/document.hpp"

// A run beside an earlier one, of which `simulate --json` left a record.

namespace astra::simulation {

struct TimeChange {
  std::string key;  ///< As in the JSON: "idle_ns".
  std::string label;
  Time before{};
  Time after{};
};

/// A value is empty in the run that has no such setting.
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
  std::vector<SettingChange> settings;    ///< Those that differ: the batch, and then by key.
};

/// Refuses a file that is not a result of `simulate --json`.
[[nodiscard]] Value read_baseline(const std::string& path);

/// `now` has this run's facts under the keys that the file has, and `scenario` its settings.
[[nodiscard]] BaselineChanges compare_with_baseline(const Value& baseline,
                                                    std::span<const Fact> now,
                                                    const Value& scenario);

}  // namespace astra::simulation
