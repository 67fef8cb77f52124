#include "search/parallelism/stage_programs.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <memory>
#include <tuple>
#include <utility>

#include "workloads/transformer/step/stage_program.hpp"

namespace astra::parallelism {

/// A stage's program, with the least time of each exchange.
struct StagePrograms::Timed {
  LoweredProgram lowered;
  std::vector<Partner> groups;
  std::vector<Partner> peers;
  std::vector<double> calls;  ///< By call site.
  std::vector<double> ports;
};

StagePrograms::StagePrograms(const Problem& problem, const Plan& plan, ModelBlocks blocks)
    : problem_{problem},
      plan_{plan},
      whole_{std::move(blocks)},
      brief_{whole_},
      stages_{build_stages(problem.model, plan, brief_)} {
  for (Block& block : brief_) block.forward = block.backward = Script{plan};
}

StagePrograms::Timed StagePrograms::build(Column& column, std::uint32_t stage) {
  StageProgram made = build_stage_program(problem_.model, plan_, {problem_.machine.npu, plan_},
                                          stages_[stage], stage);
  Job unscaled = problem_.job();  // The column's slowness has the scale.
  unscaled.compute_scale = 1;
  Timed timed{lower_program(std::make_shared<const Program>(std::move(made.program)), unscaled,
                            problem_.settings.cluster),
              std::move(made.groups), std::move(made.peers)};
  timed.calls.reserve(timed.lowered.calls.size());
  for (const LoweredProgram::CallSite& site : timed.lowered.calls) {
    timed.calls.push_back(column.exchange(stage, timed.groups[site.group], site.request));
  }
  timed.ports.reserve(timed.lowered.ports.size());
  for (const LoweredProgram::Port& port : timed.lowered.ports) {
    timed.ports.push_back(column.exchange(stage, timed.peers[port.peer], {.size = port.carried}));
  }
  return timed;
}

double StagePrograms::data_traffic(Column& column, std::uint32_t stage) {
  const Timed timed = build(column, stage);
  const TaskGraph& graph = timed.lowered.graph;
  std::vector<double> busy(graph.slot_places.size());
  double most = 0;
  for (const Task& task : graph.tasks) {
    if (task.account != index_of(ParallelAxis::data)) continue;
    busy[task.slot] += timed.calls[task.binding] / graph.slot_places[task.slot];
    most = std::max(most, busy[task.slot]);
  }
  return most;
}

double StagePrograms::pipeline_traffic(Column& column) {
  std::vector<std::vector<StageSends>> sends(plan_.pp);
  for (std::uint32_t stage = 0; stage < plan_.pp; ++stage) {
    const Timed timed = build(column, stage);
    std::vector<StageSends>& own = sends[stage];
    own.reserve(timed.lowered.ports.size());
    for (const LoweredProgram::Port& port : timed.lowered.ports) {
      own.push_back({timed.peers[port.peer], port.carried});
    }
    for (const Task& task : timed.lowered.graph.tasks) {
      if (task.kind == Task::Kind::send) ++own[task.binding].count;
    }
    std::erase_if(own, [](const StageSends& port) { return port.count == 0; });
  }
  return column.busiest_link(sends);
}

/// Goes through each program in the order of its nodes, which is the order in which a rank issues
/// them, and turns to another stage at a receive whose send has not been reached.
double StagePrograms::longest_chain(Column& column) {
  using Arrivals = std::deque<double>;
  struct Walk {
    Timed timed;
    double slowness = 1;
    std::vector<double> ready;        ///< By task.
    std::vector<double> free;         ///< By slot.
    std::vector<Arrivals*> channels;  ///< By port.
    std::uint32_t next = 0;
  };
  std::map<std::tuple<std::uint32_t, std::uint32_t, std::int64_t>, Arrivals> channels;
  std::vector<Walk> walks;
  walks.reserve(plan_.pp);
  for (std::uint32_t stage = 0; stage < plan_.pp; ++stage) {
    const double slowness = column.slowness(stage);
    for (std::size_t kind = 0; kind < whole_.size(); ++kind) {
      for (const auto pass : {&Block::forward, &Block::backward}) {
        (brief_[kind].*pass = Script{plan_})
            .compute("", {column.least_time(stage, whole_[kind].*pass) / slowness});
      }
    }
    Walk& walk = walks.emplace_back(build(column, stage), slowness);
    walk.ready.resize(walk.timed.lowered.graph.tasks.size());
    walk.free.resize(walk.timed.lowered.graph.slot_places.size());
    for (const LoweredProgram::Port& port : walk.timed.lowered.ports) {
      const auto [other, tag] = column.peer(stage, walk.timed.peers[port.peer]);
      walk.channels.push_back(
          &channels[port.sends ? std::tuple{stage, other, tag} : std::tuple{other, stage, tag}]);
    }
  }

  double longest = 0;
  const auto step = [&](Walk& walk) {
    const TaskGraph& graph = walk.timed.lowered.graph;
    if (walk.next == graph.tasks.size()) return false;
    const Task& task = graph.tasks[walk.next];
    const bool queues = task.slot != kNone && graph.slot_places[task.slot] == 1;
    double end = std::max(walk.ready[walk.next], queues ? walk.free[task.slot] : 0);
    if (task.kind == Task::Kind::receive) {
      Arrivals& arrivals = *walk.channels[task.binding];
      if (arrivals.empty()) return false;
      end = std::max(end, arrivals.front());
      arrivals.pop_front();
    } else if (task.kind == Task::Kind::send) {
      walk.channels[task.binding]->push_back(end += walk.timed.ports[task.binding]);
    } else if (task.kind == Task::Kind::collective) {
      end += walk.timed.calls[task.binding];
    } else {
      end += to_seconds(task.duration) * walk.slowness;
    }
    if (queues) walk.free[task.slot] = end;
    for (const std::uint32_t after : graph.dependencies->successors(walk.next++)) {
      walk.ready[after] = std::max(walk.ready[after], end);
    }
    longest = std::max(longest, end);
    return true;
  };
  for (bool moved = true; std::exchange(moved, false);) {
    for (Walk& walk : walks) {
      while (step(walk)) moved = true;
    }
  }
  return longest;
}

}  // namespace astra::parallelism
