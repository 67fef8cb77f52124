#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include "astra_core/facts/facts.hpp"
#include "astra_core/text.hpp"
#include "simulation/result.hpp"
#include "tools/html/charts.hpp"

// What every output calls the parts of an explanation.

namespace astra::tools {

/// One of the parts into which the time of a `Whole`, a rank or the critical path, falls.
template <typename Whole>
struct TimePart {
  std::string_view key;  ///< Its name in JSON and CSV.
  std::string_view label;
  Time Whole::* time;
  Hue hue;
};

constexpr auto kRankParts = std::to_array<TimePart<simulation::RankResult>>({
    {"compute_ns", "Compute", &simulation::RankResult::compute, Hue::blue},
    {"exposed_communication_ns", "Exposed communication",
     &simulation::RankResult::exposed_communication, Hue::orange},
    {"idle_ns", "Idle", &simulation::RankResult::idle, Hue::grey},
    {"host_ns", "Host", &simulation::RankResult::host, Hue::purple},
});

constexpr auto kPathParts = std::to_array<TimePart<simulation::CriticalPath>>({
    {"compute_ns", "Compute", &simulation::CriticalPath::compute, Hue::blue},
    {"communication_ns", "Communication", &simulation::CriticalPath::communication, Hue::orange},
    {"host_ns", "Host", &simulation::CriticalPath::host, Hue::purple},
    {"pipeline_bubble_ns", "Pipeline bubble", &simulation::CriticalPath::pipeline_bubble,
     Hue::green},
    {"straggler_ns", "Straggler", &simulation::CriticalPath::straggler, Hue::red},
    {"other_ns", "Other", &simulation::CriticalPath::other, Hue::grey},
});

constexpr auto kCauseNames = std::to_array<Named<simulation::Bottleneck::Cause>>({
    {"compute", simulation::Bottleneck::Cause::compute},
    {"host", simulation::Bottleneck::Cause::host},
    {"link", simulation::Bottleneck::Cause::link},
    {"dimension", simulation::Bottleneck::Cause::dimension},
    {"latency", simulation::Bottleneck::Cause::latency},
    {"straggler", simulation::Bottleneck::Cause::straggler},
    {"bubble", simulation::Bottleneck::Cause::bubble},
    {"memory", simulation::Bottleneck::Cause::memory},
});

/// One of those tables of parts, as facts.
[[nodiscard]] Facts part_times(const auto& whole, const auto& parts) {
  return each(parts, [&](const auto& part) {
    return Fact{part.key, fold_case(part.label), whole.*part.time};
  });
}

/// One of those tables of parts, drawn end to end.
[[nodiscard]] Html parts_bar(const auto& whole, const auto& parts) {
  std::vector<Bar> bars;
  bars.reserve(parts.size());
  for (const auto& part : parts) {
    const Time time = whole.*part.time;
    bars.push_back({std::string{part.label}, to_seconds(time), format_time(time), part.hue});
  }
  return stacked_bar(bars);
}

/// `part` over `whole`, or `otherwise` if the whole takes no time.
[[nodiscard]] constexpr double time_ratio(Time part, Time whole, double otherwise = 0) {
  return whole == Time{} ? otherwise : to_seconds(part) / to_seconds(whole);
}

/// The time until the last job ends. Links carry the bytes of all jobs, so their load is a share of
/// this.
[[nodiscard]] inline Time whole_run(const simulation::Result& result) {
  Time last{};
  for (const simulation::JobResult& job : result.jobs)
    last = std::max(last, job.steps * job.time());
  return last;
}

/// Names the rank whose time `JobResult::breakdown` gives.
[[nodiscard]] inline std::string shown_rank(const simulation::JobResult& job) {
  return fmt::format("rank {}, {}", job.busiest_rank,
                     job.busiest_rank == job.last_rank ? "the last to finish" : "the busiest");
}

/// "rank 3", or "rank 3 and 127 like it".
[[nodiscard]] inline std::string rank_heading(const simulation::RankTimeline& rank) {
  if (rank.stands_for <= 1) return fmt::format("rank {}", rank.rank);
  return fmt::format("rank {} and {} like it", rank.rank, format_count(rank.stands_for - 1));
}

/// The time to the nearest nanosecond. Spans that touch still do once both of their ends are
/// rounded.
[[nodiscard]] constexpr std::int64_t whole_nanoseconds(Time time) {
  return (time.count() / 1000) + (time.count() % 1000 >= 500 ? 1 : 0);
}

}  // namespace astra::tools
