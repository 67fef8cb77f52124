#pragma once

#include "simulation/explanation.hpp"
#include "tools/report/report.hpp"
#include "workloads/recording.hpp"

namespace astra {

[[nodiscard]] inline Json recorded_json(const RecordedTimes& times) {
  const auto with_times = [](Json json, RecordedTimes::Pair time) {
    json["recorded_ns"] = to_nanoseconds(time.recorded);
    json["simulated_ns"] = to_nanoseconds(time.simulated);
    return json;
  };
  const Recording& recording = *times.recording;
  Json json = with_times({{"device", recording.device},
                          {"job_ranks", recording.job_ranks},
                          {"recorded_ranks", recording.ranks.size()},
                          {"unexplained_ns", to_nanoseconds(recording.unexplained)}},
                         times.time);
  json["steps"] = json_list(times.steps, [&](const RecordedTimes::Step& step) {
    return with_times({{"name", step.name}}, step.time);
  });
  json["collectives"] = json_list(times.collectives, [&](const RecordedTimes::Collectives& row) {
    return with_times({{"kind", name_of(row.kind, kCollectiveKinds)},
                       {"ranks", row.members},
                       {"count", row.count},
                       {"size_bytes", row.size.count}},
                      row.time);
  });
  return json;
}

}  // namespace astra
