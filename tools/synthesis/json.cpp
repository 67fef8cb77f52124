#include "tools/output/hardware.hpp"
#include "tools/report/report.hpp"
#include "tools/synthesis/views.hpp"

namespace astra::synthesis {

Json answer_json(const Settings& settings, const Answer& answer) {
  const Solution& solution = answer.made.solution;
  const Task& task = solution.timetable.task;
  const double rate = static_cast<double>(answer.size.count) / to_nanoseconds(solution.time);
  Json body{{"kind", name_of(task.kind, kKinds)},
            {"npus", task.members},
            {"size_bytes", answer.size.count},
            {"time_ns", to_nanoseconds(solution.time)},
            {"lower_bound_ns", to_nanoseconds(answer.lower_bound.time)},
            {"bound_from", answer.lower_bound.reason},
            {"network_bound_ns", to_nanoseconds(answer.network_bound.time)},
            {"link_model_bound_ns", to_nanoseconds(solution.bound.time)},
            {"optimality_gap", gap_of(solution)},
            {"algbw_GBps", rate},
            {"busbw_GBps", rate * bus_factor(task.kind, task.members)},
            {"chunks_per_npu", task.chunks_each},
            {"chunk_size_bytes", answer.made.chunk.count},
            {"unwind", answer.made.degree},
            {"links", solution.timetable.links.size()},
            {"transfers", solution.timetable.moves.size()},
            {"search_passes", solution.passes}};
  if (const auto& comparison = answer.comparison) {
    body["backend"] = name_of(settings.backend, kBackends);
    body["simulated_time_ns"] = to_nanoseconds(comparison->synthesized);
    body["ring_time_ns"] = to_nanoseconds(comparison->ring.time);
    body["direct_time_ns"] = to_nanoseconds(comparison->direct.time);
    body["best_builtin_time_ns"] = to_nanoseconds(comparison->best.time);
    body["best_builtin"] = comparison->best.algorithm;
  }
  body["members"] = json_list(answer.npus, [](NpuId npu) { return index_of(npu); });
  body["hardware"] = hardware_json(settings.cluster);
  return body;
}

}  // namespace astra::synthesis
