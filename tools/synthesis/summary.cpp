#include <cmath>

#include <fmt/format.h>

#include "tools/synthesis/views.hpp"

namespace astra::synthesis {
namespace {

std::string comparison_table(const Settings& settings, const Comparison& comparison) {
  std::vector<TableRow> rows{
      {fmt::format("Simulated ({} backend)", name_of(settings.backend, kBackends)), "time", "ratio",
       ""},
      {"  Synthesised", format_time(comparison.synthesized), "", ""}};
  for (const auto& [label, rival] :
       {std::pair{"  Ring", &comparison.ring}, std::pair{"  Direct", &comparison.direct},
        std::pair{"  Best built-in", &comparison.best}}) {
    rows.push_back({label, format_time(rival->time),
                    fmt::format("{:.2f}x", speedup_over(*rival, comparison)), rival->algorithm});
  }
  return format_table(rows, "<>><");
}

}  // namespace

std::string title_of(const Settings& settings, const Answer& answer) {
  return fmt::format("{} of {} among {} of {}", name_of(answer.made.collective.kind, kKinds),
                     format_size(answer.size), counted(std::ssize(answer.npus), "NPU"),
                     settings.cluster.name.empty() ? "the cluster" : settings.cluster.name);
}

double gap_of(const Solution& solution) {
  return to_seconds(solution.time - solution.bound.time) / to_seconds(solution.bound.time);
}

std::string verdict_of(const Solution& solution) {
  if (solution.time == solution.bound.time) return "optimal for these chunks and links";
  return fmt::format("at most {:.1f}% above the best for these chunks and links",
                     std::ceil(1000 * gap_of(solution)) / 10);
}

std::string chunks_of(const Synthesized& made) {
  const Task& task = made.solution.timetable.task;
  std::string_view whose = " for each NPU";
  if (task.kind == CollectiveKind::all_to_all) whose = " for each pair";
  if (task.kind == CollectiveKind::broadcast) whose = "";
  return fmt::format("{} of {}{}", format_count(task.chunks_each), format_size(made.chunk), whose);
}

double speedup_over(const Timed& rival, const Comparison& comparison) {
  return to_seconds(rival.time) / to_seconds(comparison.synthesized);
}

std::string summary_text(const Settings& settings, const Answer& answer,
                         std::span<const std::string> written) {
  const Solution& solution = answer.made.solution;
  const std::string unwound =
      answer.made.degree == 0 ? "" : fmt::format(", unwound at degree {}", answer.made.degree);
  std::string text =
      title_of(settings, answer) + "\n\n" +
      labelled("Time", fmt::format("{} in the link model, {}", format_time(solution.time),
                                   verdict_of(solution))) +
      labelled("Lower bound",
               fmt::format("{} for any algorithm, from {}", format_time(answer.network_bound.time),
                           answer.network_bound.reason)) +
      labelled("Chunks", chunks_of(answer.made)) +
      labelled("Schedule",
               fmt::format("{} on {}{}; verified",
                           counted(std::ssize(solution.timetable.moves), "transfer"),
                           counted(std::ssize(solution.timetable.links), "link"), unwound)) +
      labelled("Search", fmt::format("{} pass{}", format_count(solution.passes),
                                     solution.passes == 1 ? "" : "es"));
  if (!written.empty()) text += labelled("Wrote", fmt::format("{}", fmt::join(written, ", ")));
  text += '\n';
  if (!answer.comparison) {
    return text + "Not simulated. Add --compare always to see it beside the built-in algorithms.\n";
  }
  text += comparison_table(settings, *answer.comparison);
  if (written.empty()) text += "\nNext: --output schedule.xml, --report schedule.html\n";
  return text;
}

}  // namespace astra::synthesis
