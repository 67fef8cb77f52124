#include "tools/output/recorded.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "astra_core/quantity.hpp"
#include "workloads/recording.hpp"

namespace astra {
namespace {

constexpr std::size_t kRecordedStepsShown = 10;

TableRow with_times(TableRow row, RecordedTimes::Pair time) {
  row.push_back(format_time(time.recorded));
  row.push_back(format_time(time.simulated));
  row.push_back(
      time.recorded == Time{}
          ? "-"
          : format_signed_share((to_seconds(time.simulated) / to_seconds(time.recorded)) - 1));
  return row;
}

}  // namespace

std::vector<TableRow> recorded_step_rows(const RecordedTimes& times) {
  std::vector<TableRow> rows{{"Profile", "recorded", "simulated", "difference"}};
  const std::size_t shown = std::min(times.steps.size(), kRecordedStepsShown);
  for (std::size_t step = 0; step < shown; ++step) {
    rows.push_back(with_times({"  " + times.steps[step].name}, times.steps[step].time));
  }
  if (shown < times.steps.size()) {
    rows.push_back({fmt::format("  and {} more, in --json", times.steps.size() - shown)});
  }
  rows.push_back(with_times({"  All that was recorded"}, times.time));
  return rows;
}

std::vector<TableRow> recorded_collective_rows(const RecordedTimes& times) {
  if (times.collectives.empty()) return {};
  std::vector<TableRow> rows{
      {"Its collectives", "ranks", "count", "size", "recorded", "simulated", "difference"}};
  for (const auto& [kind, members, count, size, time] : times.collectives) {
    rows.push_back(with_times({fmt::format("  {}", name_of(kind, kCollectiveKinds)),
                               format_count(members), format_count(count), format_size(size)},
                              time));
  }
  return rows;
}

std::string recording_note(const RecordedTimes& times, std::size_t ranks) {
  const Recording& recording = *times.recording;
  const bool is_whole = recording.ranks.size() == recording.job_ranks;
  std::string note = is_whole ? counted(recording.job_ranks, "rank")
                              : fmt::format("{} of {}", format_count(std::ssize(recording.ranks)),
                                            counted(recording.job_ranks, "rank"));
  if (!recording.device.empty()) note += " on " + recording.device;
  if (recording.ranks.size() != ranks) {
    note += ", standing for " + format_count(static_cast<std::int64_t>(ranks));
  }
  note += '.';
  if (!is_whole) note += " Recorded transfer times may include waits for the other ranks.";
  // Less than this could not move a what-if by much.
  if (recording.unexplained > recording.time / 200) {
    note += fmt::format(" For {} a stream waited for no visible cause, which no what-if shortens.",
                        format_time(recording.unexplained));
  }
  return note;
}

std::string recorded_tables(const RecordedTimes& times, std::size_t ranks) {
  std::string text = labelled_paragraph("Recorded", recording_note(times, ranks)) + "\n" +
                     format_table(recorded_step_rows(times), "<>");
  if (!times.collectives.empty())
    text += "\n" + format_table(recorded_collective_rows(times), "<>");
  return text;
}

}  // namespace astra
