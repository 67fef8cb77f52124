#include "tools/output/comparisons.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "astra_core/collective_kind.hpp"
#include "astra_core/names.hpp"
#include "astra_core/quantity.hpp"
#include "workloads/recording.hpp"

namespace astra::tools {

using simulation::RecordedTimes;
using simulation::TimeChange;

namespace {

constexpr std::size_t kSettingsShown = 3;
constexpr std::size_t kRecordedStepsShown = 10;

/// A setting as people read it. Its times are written in nanoseconds, and are shown in the largest
/// unit that they fill. No digit is rounded away, so two values that differ still look different.
std::string readable_setting(std::string text) {
  constexpr std::string_view kUnit = " ns";
  constexpr auto kLargerUnits =
      std::to_array<Named<double>>({{"s", 1e9}, {"ms", 1e6}, {"us", 1e3}});
  for (auto end = text.find(kUnit); end != std::string::npos; end = text.find(kUnit, end + 1)) {
    // A number begins the setting, or follows the "@" or ".." of a fault's times.
    const std::size_t dots = text.rfind("..", end);
    const std::size_t begin = dots != std::string::npos ? dots + 2 : text.rfind('@', end) + 1;
    double nanoseconds = 0;
    if (begin >= end || std::from_chars(&text[begin], &text[end], nanoseconds).ptr != &text[end])
      continue;
    const auto unit = std::ranges::find_if(
        kLargerUnits, [&](const auto& one) { return nanoseconds >= one.value; });
    if (unit == kLargerUnits.end()) continue;
    text.replace(begin, end + kUnit.size() - begin,
                 fmt::format("{:.15g} {}", nanoseconds / unit->value, unit->name));
    end = begin;
  }
  return text;
}

Facts earlier_times(const std::vector<TimeChange>& parts) {
  return each(parts,
              [](const TimeChange& part) { return Fact{part.key, part.label, part.before}; });
}

Html changes_table(std::vector<TimeChange> parts, const TimeChange& step, std::string title) {
  if (!parts.empty()) parts.push_back(step);
  std::erase_if(parts, [](const TimeChange& part) { return part.before + part.after == Time{}; });
  const auto row = [](const TimeChange& part) {
    return Facts{{"part", part.label},
                 {"before", part.before},
                 {"now", part.after},
                 {"change", time_change(part.before, part.after)}};
  };
  return html_table(each(parts, row), {.title = std::move(title)});
}

Facts recorded_and_simulated(RecordedTimes::Pair time) {
  return {{"recorded_ns", "recorded", time.recorded},
          {"simulated_ns", "simulated", time.simulated},
          {"difference",
           or_null(only_if(time.recorded != Time{}, time_change(time.recorded, time.simulated)))}};
}

/// Which ranks were recorded, what they stand for, and what that leaves uncertain.
std::string describe_recording(const workloads::Recording& recording, std::size_t ranks) {
  const bool is_whole = recording.ranks.size() == recording.job_ranks;
  std::string text = counted(recording.job_ranks, "rank");
  if (!is_whole) text = fmt::format("{} of {}", format_count(std::ssize(recording.ranks)), text);
  if (!recording.device.empty()) text += " on " + recording.device;
  if (recording.ranks.size() != ranks) {
    text += ", standing for " + format_count(static_cast<std::int64_t>(ranks));
  }
  text += '.';
  if (!is_whole) text += " Recorded transfer times may include waits for the other ranks.";
  // Less than this could not move a what-if by much.
  if (recording.unexplained > recording.time / 200) {
    text += fmt::format(" For {} a stream waited for no visible cause, which no what-if shortens.",
                        format_time(recording.unexplained));
  }
  return text;
}

}  // namespace

void add_baseline(Report& report, const simulation::BaselineChanges& changes) {
  const TimeChange& step = changes.step;
  const auto setting_row = [](const simulation::SettingChange& setting) {
    return Facts{{"key", "setting", setting.key},
                 {"before", "before", setting.before},
                 {"after", "now", setting.after}};
  };
  report.add(
      {{"baseline", "the earlier run",
        Facts{{"file", "file", changes.file},
              {"time_ns", "step time", step.before},
              {"speedup", "speed-up since", time_speedup(step.before, step.after)},
              {"breakdown", "time of its last rank", earlier_times(changes.breakdown)},
              {"critical_path", "critical path", earlier_times(changes.critical_path)},
              {"changed_settings", "settings that differ", each(changes.settings, setting_row)}}}});

  const std::string change =
      report.fill("{} from {baseline.time_ns}", time_change(step.before, step.after).for_people());
  report.tiles.front().remark = change;
  const TimeChange& most = *std::ranges::max_element(
      changes.critical_path.empty() ? changes.breakdown : changes.critical_path, {},
      [](const TimeChange& part) { return std::chrono::abs(part.after - part.before); });
  report.line("Change",
              most.before == most.after ? "{} in {baseline.file}"
                                        : "{} in {baseline.file}; {} went from {} to {}",
              change, most.label, format_time(most.before), format_time(most.after));
  const auto or_none = [](const std::string& value) {
    return value.empty() ? "(none)" : readable_setting(value);
  };
  const std::span settings{changes.settings};
  for (const auto& [key, before, after] :
       settings.first(std::min(settings.size(), kSettingsShown))) {
    report.line("", "{}: {} -> {}", key, or_none(before), or_none(after)).only_in_terminal();
  }
  if (settings.size() > kSettingsShown) {
    report.line("", "and {} more, which --json lists", settings.size() - kSettingsShown)
        .only_in_terminal();
  }
}

void draw_baseline(Report& report, const simulation::BaselineChanges& changes) {
  report.draw("What changed since " + changes.file, [changes](const OnProgress&) {
    return columns(changes_table(changes.breakdown, changes.step, "On the last rank to finish") +
                   changes_table(changes.critical_path, changes.step, "On the critical path"));
  });
  const Rows settings = each(changes.settings, [](const simulation::SettingChange& setting) {
    return Facts{{"setting", setting.key},
                 {"before", readable_setting(setting.before)},
                 {"now", readable_setting(setting.after)}};
  });
  report.show(settings, {.title = "Settings that differ", .most = kSettingsShown}).only_on_page();
}

void add_recorded_times(Report& report, const RecordedTimes& times, std::size_t ranks) {
  const workloads::Recording& recording = *times.recording;
  Rows steps = each(times.steps, [](const RecordedTimes::Step& step) {
    return Facts{{"name", "step", step.name}} + recorded_and_simulated(step.time);
  });
  const Rows collectives = each(times.collectives, [](const RecordedTimes::Collectives& row) {
    return Facts{{"kind", "kind", name_of(row.kind, kCollectiveKinds)},
                 {"ranks", "ranks", row.members},
                 {"count", "count", row.count},
                 {"size_bytes", "size", row.size}} +
           recorded_and_simulated(row.time);
  });
  report.add({{"profile", "the profile",
               Facts{{"device", "device", recording.device},
                     {"job_ranks", "ranks of its job", recording.job_ranks},
                     {"recorded_ranks", "ranks recorded", recording.ranks.size()},
                     {"unexplained_ns", "waits without a cause", recording.unexplained}} +
                   recorded_and_simulated(times.time) +
                   Facts{{"steps", "steps", steps}, {"collectives", "collectives", collectives}}}});

  report.line("Recorded", "{}", describe_recording(recording, ranks));
  if (steps.size() > kRecordedStepsShown) {
    steps[kRecordedStepsShown] = {
        {"name", "step",
         fmt::format("and {} more, in --json", steps.size() - kRecordedStepsShown)}};
    steps.resize(kRecordedStepsShown + 1);
  }
  steps.push_back(Facts{{"name", "step", "All that was recorded"}} +
                  recorded_and_simulated(times.time));
  report.show(steps, {.title = "Profile"});
  report.show(collectives, {.title = "Its collectives"});
}

}  // namespace astra::tools
