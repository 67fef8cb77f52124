#include "tools/synthesis/report.hpp"

#include <cmath>

#include "tools/output/hardware.hpp"

namespace astra::tools::synthesis {

using simulation::synthesis::Answer;

namespace {

std::string describe_chunks(const collectives::synthesis::Synthesized& made) {
  const collectives::synthesis::Task& task = made.solution.timetable.task;
  std::string_view whose = " for each NPU";
  if (task.kind == CollectiveKind::all_to_all) whose = " for each pair";
  if (task.kind == CollectiveKind::broadcast) whose = "";
  return fmt::format("{} of {}{}", format_count(task.chunks_each), format_size(made.chunk), whose);
}

void add_trees(Report& report, const simulation::synthesis::TreeAnswer& trees) {
  const collectives::synthesis::Forest& forest = trees.forest;
  report.add({{"trees", "trees",
               Facts{{"time_ns", "time of the trees", trees.time},
                     {"count", "trees", forest.trees.size()},
                     {"depth", "most edges that a byte crosses", trees.depth},
                     {"pinned_paths", "some paths are their own", forest.has_pinned_paths()},
                     {"reducing_switches", "switches sum or copy", forest.uses_switches()}}}});
  std::string_view ways = "on the network's routes";
  if (forest.has_pinned_paths()) ways = "some on paths of their own";
  if (forest.uses_switches()) ways = "through switches that reduce";
  report.line("Trees", "{trees.time_ns} in {}, at most {} deep, {}; verified",
              counted(std::ssize(forest.trees), "tree"), counted(trees.depth, "edge"), ways);
}

/// Adds which schedule is the answer, and its simulated time if it has one.
void add_answer(Report& report, const Answer& answer) {
  report.add({{"method", "schedule that is the answer", answer.is_trees ? "trees" : "timetable"}});
  if (!answer.is_trees && !answer.comparison) return;
  const Time time = answer.is_trees ? answer.trees->time : answer.comparison->synthesized;
  const double gap = time_change(answer.network_bound.time, time).number();
  report.add({{"simulated_time_ns", "time simulated", time},
              {"gap", "how far that is above the bound", gap, unit::share}});
  const std::string verdict = fmt::format("with the {}, {:.2f}% above the bound",
                                          answer.is_trees ? "trees" : "timetable", 100 * gap);
  report.line("Time", "{simulated_time_ns} {}", verdict);
  report.tile("simulated_time_ns", "{}", verdict);
}

void add_rivals(Report& report, const simulation::Settings& settings, const Answer& answer) {
  const simulation::synthesis::Comparison& comparison = *answer.comparison;
  report.add({{"backend", "backend", name_of(settings.backend, backends::kBackends)},
              {"timetable_time_ns", "simulated time of the timetable", comparison.timetable},
              {"ring_time_ns", "time of the ring", comparison.ring.time},
              {"direct_time_ns", "time of the direct algorithm", comparison.direct.time},
              {"best_builtin_time_ns", "time of the best built-in", comparison.best.time},
              {"best_builtin", "best built-in algorithm", comparison.best.algorithm}});
  const auto rival = [&](const char* name, const simulation::synthesis::Timed& timed) {
    return Facts{{"collective", name},
                 {"time", timed.time},
                 {"ratio", time_speedup(timed.time, comparison.synthesized)},
                 {"algorithm", timed.algorithm}};
  };
  Rows rows{rival("Timetable", {"", comparison.timetable}), rival("Ring", comparison.ring),
            rival("Direct", comparison.direct), rival("Best built-in", comparison.best)};
  if (answer.trees) rows.insert(rows.begin(), rival("Trees", {"", answer.trees->time}));
  report.show(rows, {.title = report.fill("Simulated ({backend} backend)")});
}

}  // namespace

Report synthesis_report(const simulation::Settings& settings,
                        const std::shared_ptr<const Answer>& answer,
                        std::span<const std::string> written) {
  const collectives::synthesis::Synthesized& made = answer->made;
  const collectives::synthesis::Solution& solution = made.solution;
  const collectives::synthesis::Timetable& timetable = solution.timetable;
  const collectives::synthesis::Task& task = timetable.task;
  const double rate = static_cast<double>(answer->size.count) / to_nanoseconds(solution.time);
  const double gap = time_change(solution.bound.time, solution.time).number();
  Report report{.warnings = answer->warnings};
  report.add({{"kind", "collective", name_of(task.kind, collectives::synthesis::kKinds)},
              {"npus", "NPUs", task.members},
              {"size_bytes", "size", answer->size},
              {"time_ns", "time in the link model", solution.time},
              {"lower_bound_ns", "greatest lower bound", answer->lower_bound.time},
              {"bound_from", "what it comes from", answer->lower_bound.reason},
              {"network_bound_ns", "lower bound", answer->network_bound.time},
              {"link_model_bound_ns", "bound for these chunks and links", solution.bound.time},
              {"optimality_gap", "most that the time is above that", gap, unit::share},
              {"algbw_GBps", "algbw", rate},
              {"busbw_GBps", "busbw", rate * bus_factor(task.kind, task.members)},
              {"chunks_per_npu", "chunks for each NPU", task.chunks_each},
              {"chunk_size_bytes", "size of a chunk", made.chunk},
              {"unwind", "degree at which switches are unwound", made.degree},
              {"links", "links", timetable.links.size()},
              {"transfers", "transfers", timetable.moves.size()},
              {"search_passes", "passes of the search", solution.passes},
              {"members", "its NPUs", each(answer->npus, [](NpuId npu) { return index_of(npu); }),
               Fact::Role::detail},
              hardware_fact(settings.cluster)});
  report.title = report.fill("{kind} of {size_bytes} among {} of {}", counted(task.members, "NPU"),
                             settings.cluster.name.empty() ? "the cluster" : settings.cluster.name);

  const std::string verdict =
      gap == 0 ? "optimal for these chunks and links"
               : fmt::format("at most {:.1f}% above the best for these chunks and links",
                             std::ceil(1000 * gap) / 10);
  const std::string links = counted(std::ssize(timetable.links), "link");
  report.gap();
  add_answer(report, *answer);
  std::string bound_from{answer->network_bound.reason};
  if (const double efficiency = settings.cluster.npu.library.efficiency; efficiency < 1) {
    bound_from += fmt::format(", at the library's efficiency of {:g}%", 100 * efficiency);
  }
  report.tile("network_bound_ns", "for any algorithm, from {}", bound_from);
  report.tile("time_ns", "of the timetable, {}", verdict);
  report.tiles.push_back({{"chunks", task.blocks()}, describe_chunks(made)});
  report.tile("transfers", "on {}", links);

  report.line("Lower bound", "{network_bound_ns} for any algorithm, from {}", bound_from);
  if (answer->trees) add_trees(report, *answer->trees);
  report.line("Timetable", "{time_ns} in the link model, {}", verdict);
  report.line("Chunks", "{}", describe_chunks(made));
  report.line(
      "Transfers",
      made.degree == 0 ? "{} on {}; verified" : "{} on {}, unwound at degree {unwind}; verified",
      counted(std::ssize(timetable.moves), "transfer"), links);
  report.line("Search", solution.passes == 1 ? "1 pass" : "{search_passes} passes");
  report.line("Wrote", "{}", fmt::join(written, ", "));
  if (answer->comparison) {
    add_rivals(report, settings, *answer);
    if (written.empty()) {
      report.next(answer->is_trees
                      ? "--output schedule.trees, --output schedule.xml, --report schedule.html"
                      : "--output schedule.xml, --report schedule.html");
    }
  } else {
    report.note("Add --compare always to simulate the timetable and the built-in algorithms.");
  }
  report.draw("How well the timetable uses the network", drawing_of(draw_use, answer));
  report.draw("The way of one chunk", drawing_of(chunk_drawings, answer));
  report.draw("Each link over time", drawing_of(draw_links, answer));
  return report;
}

}  // namespace astra::tools::synthesis
