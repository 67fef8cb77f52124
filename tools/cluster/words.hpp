#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "search/cluster/request.hpp"

// What a report says of designs, and how it compares them.

namespace astra::tools::design {

/// A short label and the design's value, for each name that varies and each free bandwidth.
[[nodiscard]] std::vector<std::pair<std::string, std::string>> choices_of(
    const search::design::Outcome& outcome, const search::design::Candidate& design);
/// "npus 64, rail bandwidth 400Gb/s". With `beside`, only the choices in which the two differ.
[[nodiscard]] std::string name_design(const search::design::Outcome& outcome,
                                      const search::design::Candidate& design,
                                      const search::design::Candidate* beside = nullptr);

/// The sum of its workloads' steps, each times its weight. It has been simulated.
[[nodiscard]] double weighted_nanoseconds(
    const search::design::Candidate& design, const search::design::Measure& measure,
    Time search::design::Finding::* time = &search::design::Finding::time);
/// The mean of each part of their steps, by their weights.
[[nodiscard]] simulation::RankResult weighted_breakdown(const search::design::Finalist& finalist,
                                                        const search::design::Measure& measure);
/// How far from the winner's time a real run may be, as shares of it: below, and above.
[[nodiscard]] std::pair<double, double> range_of_winner(const search::design::Answer& answer);

/// By what share its score is above the winner's.
[[nodiscard]] double deficit_of(const search::design::Candidate& rival,
                                const search::design::Answer& answer);
[[nodiscard]] std::string why_it_loses(const search::design::Finalist& rival,
                                       const search::design::Answer& answer);
/// Whether the lead over the nearest rival, of which there is one, would show on hardware.
[[nodiscard]] std::string describe_lead(const search::design::Answer& answer);
[[nodiscard]] std::string describe_change(const search::design::Outcome& outcome,
                                          const std::optional<search::design::PriceChange>& change,
                                          bool rises);

}  // namespace astra::tools::design
