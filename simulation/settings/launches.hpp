#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>

#include "simulation/settings/arguments.hpp"
#include "simulation/settings/section.hpp"
#include "simulation/settings/settings.hpp"

// A launch file as the workload also gives the job's stack, plan and size. Every other setting
// overrides it.

namespace astra::simulation {

/// The keys that the user set, by their full names, each with its last value.
using GivenKeys = std::map<std::string, std::string, std::less<>>;

/// Adds the keys of the assignments to `given`.
void note_given_keys(std::span<const SettingKey> keys, std::span<const Assignment> assignments,
                     GivenKeys& given);

/// What a launch file decides beyond its job's own keys.
struct AppliedLaunch {
  std::uint32_t npus = 0;  ///< The job's size if the launch decided it, and otherwise 0.
  /// The settings of its checkpoints that the user has not given, as a map.
  Value checkpoints{.kind = Value::Kind::map};
};

/// Applies to the job what its launch file says and `given` does not. `npus` is the size that the
/// user gave the job, and `cluster_npus` its size if neither the user nor the launch gives one.
/// Any other kind of workload is left as it is.
AppliedLaunch apply_launch(Job& job, const GivenKeys& given, std::uint32_t npus,
                           std::uint32_t cluster_npus, Reading& reading);

/// The settings that a search starts from. A launch file's plan is left open, unless the user keeps
/// it; the flag that opens it is added to `arguments`.
[[nodiscard]] Settings settings_for_search(Arguments& arguments);

/// Adds the key `launch_plan`, which says whether a launch file's own plan is kept.
void add_launch_key(Section<Job>& section);

}  // namespace astra::simulation
