#include "simulation/analysis/recorded.hpp"

#include <algorithm>
#include <functional>

namespace astra::simulation {

RecordingWatch::RecordingWatch(const workloads::Workload& workload, const ReducedRun& run)
    : workload_{workload},
      run_{run},
      collectives_{workloads::measured_collectives(workload)},
      marks_(workload.recording->marks.size()) {
  if (!marks_.empty()) marks_.front() = Time::max();
  for (const std::vector<std::uint32_t>& marks : workload.recording->mark_ops) {
    std::vector<bool>& ops =
        watched_.emplace_back(workload.programs[watched_.size()]->ops.size(), false);
    for (const std::uint32_t op : marks) ops[op] = true;
  }
  for (const auto& [rank, op, group] : collectives_) {
    watched_[workload.ranks[rank].program][op] = true;
    transfers_[{played_rank(rank), op}] = {};
  }
}

std::uint32_t RecordingWatch::played_rank(Rank rank) const {
  return run_.folded() == nullptr ? rank : run_.folded()->symmetry.ranks.of[rank];
}

void RecordingWatch::task_ended(const TaskRun& run) {
  // The programs of other jobs come after the first job's.
  const std::uint32_t program = run_.graph().ranks[run.id.rank].program;
  if (program >= watched_.size() || !watched_[program][run.id.task]) return;
  const std::vector<std::uint32_t>& marks = workload_.recording->mark_ops[program];
  if (const auto found = std::ranges::lower_bound(marks, run.id.task);
      found != marks.end() && *found == run.id.task) {
    const auto mark = static_cast<std::size_t>(found - marks.begin());
    marks_[mark] = workloads::joint_mark(mark, marks_[mark], run.end);
  } else if (const auto own = transfers_.find({run.id.rank, run.id.task});
             own != transfers_.end()) {
    own->second = run.end - run.in_flight_from;
  }
}

RecordedTimes RecordingWatch::compare(Time time) const {
  const workloads::Recording& recording = *workload_.recording;
  RecordedTimes times{workload_.recording, {recording.time, time}};
  for (std::size_t step = 0; step < recording.steps.size(); ++step) {
    times.steps.push_back(
        {recording.steps[step],
         {recording.marks[step + 1] - recording.marks[step], marks_[step + 1] - marks_[step]}});
  }
  std::map<std::pair<CollectiveKind, std::uint32_t>, RecordedTimes::Collectives> kinds;
  for (const auto& [rank, index, group] : collectives_) {
    const workloads::Operation& op = workload_.programs[workload_.ranks[rank].program]->ops[index];
    const std::uint32_t members = size32(workload_.groups[group].ranks);
    RecordedTimes::Collectives& sum = kinds[{op.collective, members}];
    sum = {.kind = op.collective,
           .members = members,
           .count = sum.count + 1,
           .size = sum.size + op.size,
           .time = {.recorded = sum.time.recorded + op.duration,
                    .simulated = sum.time.simulated + transfers_.at({played_rank(rank), index})}};
  }
  for (const auto& [key, sum] : kinds) times.collectives.push_back(sum);
  std::ranges::stable_sort(times.collectives, std::greater{},
                           [](const auto& row) { return row.time.recorded; });
  return times;
}

}  // namespace astra::simulation
