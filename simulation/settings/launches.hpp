#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>

#include "simulation/settings/arguments.hpp"
#include "simulation/settings/section.hpp"
#include "simulation/settings/settings.hpp"

// A workload that is a launch file also gives the job's stack, plan and size, below all else.

namespace astra::simulation {

/// The keys that the user set, by their full names, each with its last value.
using GivenKeys = std::map<std::string, std::string, std::less<>>;

void note_given_keys(std::span<const SettingKey> keys, std::span<const Assignment> assignments,
                     GivenKeys& given);

/// Fills in what a launch file says and `given` does not. `npus` are those that the user gave the
/// job, and `cluster_npus` those that it gets if neither the user nor the launch says. Returns the
/// job's size if the launch decided that, and 0 otherwise or for any other kind of workload.
std::uint32_t apply_launch(Job& job, const GivenKeys& given, std::uint32_t npus,
                           std::uint32_t cluster_npus, Reading& reading);

/// What a search starts from. A launch file gives only its job, unless the user keeps its plan;
/// the flag that says so is added to the arguments.
[[nodiscard]] Settings settings_for_search(Arguments& arguments);

/// The key that says whether a launch's own plan is kept.
void add_launch_key(Section<Job>& section);

}  // namespace astra::simulation
