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

/// The sum of a simulated design's step times, each times its workload's weight.
[[nodiscard]] double weighted_nanoseconds(
    const search::design::Candidate& design, const search::design::Measure& measure,
    Time search::design::Finding::* time = &search::design::Finding::time);
/// The weighted mean of each part of a finalist's steps.
[[nodiscard]] simulation::RankResult weighted_breakdown(const search::design::Finalist& finalist,
                                                        const search::design::Measure& measure);
/// The winner's prediction interval, as shares of its time: below it, and above it.
[[nodiscard]] std::pair<double, double> range_of_winner(const search::design::Answer& answer);

/// By what share a rival's score is above the winner's.
[[nodiscard]] double deficit_of(const search::design::Candidate& rival,
                                const search::design::Answer& answer);
[[nodiscard]] std::string why_it_loses(const search::design::Finalist& rival,
                                       const search::design::Answer& answer);
/// Says whether the lead over the nearest rival would show on hardware. There must be a rival.
[[nodiscard]] std::string describe_lead(const search::design::Answer& answer);
[[nodiscard]] std::string describe_change(const search::design::Outcome& outcome,
                                          const std::optional<search::design::PriceChange>& change,
                                          bool rises);

}  // namespace astra::tools::design
