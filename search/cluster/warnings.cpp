#include "search/cluster/warnings.hpp"

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "topologies/hardware.hpp"

namespace astra::search::design {
namespace {

/// The least optimality gap that gets a warning. A smaller one is within the model's own error.
constexpr double kGapToWarnOf = 0.01;

void warn_of_idle_nodes(const Finalist& winner, Warnings& warnings) {
  const auto npus_of = [](const topologies::NetworkSpec& network) {
    return topologies::count_hardware(network, {}).npus;
  };
  std::uint32_t used = 0;
  for (const simulation::Result& result : winner.results)
    used = std::max(used, npus_of(result.network_in_use));
  const std::uint32_t bought = npus_of(winner.design->cluster().network);
  if (used == bought) return;
  warnings.add(
      WarningCode::suspect,
      fmt::format("the best plan needs the nodes of only {0} of the design's {1} NPUs, and "
                  "the cost is that of all; let --vary npus take {2}, or train a larger "
                  "--global-batch",
                  format_count(used), format_count(bought), used));
}

void warn_of_omitted_designs(const Candidates& candidates, const Goal& goal,
                             const SearchOptions& options, Warnings& warnings) {
  const auto is_omitted = [&](const Candidate& candidate) {
    if (!candidate.can_be_built && !options.is_space_given) return false;
    return !candidate.refusal.empty() && !candidate.is_variant && candidate.bill.is_within(goal);
  };
  if (const auto first = std::ranges::find_if(candidates, is_omitted); first != candidates.end()) {
    warnings.add(WarningCode::incomplete,
                 fmt::format("designs that cannot be built or cannot run the job are omitted ({} "
                             "of them), such as {}: {}",
                             std::ranges::count_if(candidates, is_omitted),
                             fmt::join(first->values, ", "), first->refusal));
  }
}

/// Warns if the designs differ in a built-in dimension, of which more is then free.
void warn_of_unpriced_choices(const Candidate& winner, const topologies::Hardware& hardware,
                              const Candidates& candidates, Warnings& warnings) {
  const simulation::Cluster& cluster = winner.cluster();
  if (!cluster.prices.npu || hardware.dimensions.front().cabling != topologies::Cabling::built_in)
    return;
  const topologies::DimensionSpec& own = cluster.network.dimensions.front();
  const auto has_another_at_one_price = [&](const Candidate& candidate) {
    if (!candidate.refusal.empty()) return false;
    const simulation::Cluster& other = candidate.cluster();
    const topologies::DimensionSpec& first = other.network.dimensions.front();
    return other.npu.name == cluster.npu.name && other.prices.npu &&
           other.prices.npu->dollars == cluster.prices.npu->dollars &&
           (first.size != own.size || first.bandwidth != own.bandwidth);
  };
  if (std::ranges::none_of(candidates, has_another_at_one_price)) return;
  warnings.add(WarningCode::suspect,
               fmt::format("{0} is built in, so a larger or a faster one costs nothing; give it "
                           "prices of its own, such as cluster.network.{0}.prices.switch",
                           own.name));
}

}  // namespace

Warnings warnings_about(const Answer& answer, const Candidates& candidates,
                        const SearchOptions& options) {
  Warnings warnings;
  const Candidate& winner = *answer.winner.design;
  if (answer.gap() > kGapToWarnOf) {
    warnings.add(
        WarningCode::incomplete,
        fmt::format("the search stopped at its limit on work, and a design that it has "
                    "not ruled out may be up to {:.1f}% better; raise --work-limit from {}",
                    100 * answer.gap(), options.work_limit));
  }
  warn_of_omitted_designs(candidates, answer.goal, options, warnings);
  const topologies::Hardware hardware =
      topologies::count_hardware(winner.cluster().network, winner.cluster().prices);
  if (hardware.dollars && !hardware.unpriced.empty()) {
    warnings.add(WarningCode::incomplete, fmt::format("the cost omits what has no price: {}",
                                                      fmt::join(hardware.unpriced, ", ")));
  }
  warn_of_unpriced_choices(winner, hardware, candidates, warnings);
  warn_of_idle_nodes(answer.winner, warnings);
  // Each simulation repeats the settings' warnings, which the workloads share.
  std::set<std::string> seen;
  for (const simulation::Result& result : answer.winner.results) {
    const std::vector<std::string> texts = result.warnings.list();
    for (std::size_t at = 0; at < texts.size(); ++at) {
      if (seen.insert(texts[at]).second) warnings.add(result.warnings.codes()[at], texts[at]);
    }
  }
  return warnings;
}

}  // namespace astra::search::design
