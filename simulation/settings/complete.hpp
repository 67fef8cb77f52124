#pragma once

#include <string>

#include "simulation/settings/settings.hpp"

namespace astra::simulation {

/// Works out what follows from the settings together, once each has its final value: the size of
/// the network, and the jobs' default stacks and names. Refuses a cluster that lacks something.
void complete_settings(Settings& settings);

/// The name that a job has if the user gives none.
[[nodiscard]] std::string implied_job_name(const Job& job);

}  // namespace astra::simulation
