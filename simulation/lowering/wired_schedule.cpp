#include "simulation/lowering/wired_schedule.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include <fmt/core.h>

namespace astra::simulation {

using collectives::Schedule;
using collectives::StepGraph;

namespace {

/// While a collective runs, each of its lanes has state for every step and every route.
void check_state(const LoweredSchedule& lowered_schedule) {
  constexpr std::size_t kMaxState = 100'000'000;  // About 2 GB.
  std::size_t state = std::size_t{lowered_schedule.lanes()} * lowered_schedule.routes;
  for (const LoweredSchedule::LanePhase& lane_phase : lowered_schedule.lane_phases)
    state += lowered_schedule.phases[lane_phase.phase].steps.size();
  if (state <= kMaxState) return;
  throw InputError{
      {},
      fmt::format("a collective of {} ranks in {} pieces is too large to play message by message",
                  lowered_schedule.members, lowered_schedule.lanes()),
      "use fewer chunks, or --grain phases on the flow or the analytical backend"};
}

/// Lays one pattern's steps along every line of a phase.
class MessagePhases {
 public:
  MessagePhases(const Schedule& schedule, Bandwidth reduction_bandwidth, WiredSchedule& wired)
      : schedule_{schedule}, reduction_bandwidth_{reduction_bandwidth}, wired_{wired} {}

  /// `runs` counts the lanes that go through the phase, and `launch` is a delay before it.
  LoweredSchedule::Phase lower(const collectives::Phase& phase, const StepGraph& graph, double runs,
                               Time launch) {
    const collectives::Grid& grid = schedule_.grid;
    const std::uint32_t members = grid.members();
    const std::uint32_t stride = grid.stride(phase.side);
    const Time delay = graph.imported ? Time{} : schedule_.endpoint_delay;
    const Time lead_delay = checked_sum(checked_sum(delay, launch), launch_delay());
    const std::uint32_t lead = lead_delay > Time{} ? 1 : 0;  // A step that only pays that.
    const Bytes carried = phase.merged_size();

    std::vector<std::uint32_t> first_of(graph.members + 1);
    for (std::uint32_t step = 0; step < graph.steps.size(); ++step) {
      first_of[graph.steps[step].member + 1] = step + 1;
    }
    for (std::uint32_t place = 1; place <= graph.members; ++place) {
      first_of[place] = std::max(first_of[place], first_of[place - 1]);
    }
    std::vector<std::uint32_t> line_of(members, kNone);
    std::vector<std::uint32_t> place_of(members);
    for (const std::uint32_t line : schedule_.lines(phase)) {
      for (std::uint32_t place = 0; place < graph.members; ++place) {
        line_of[line + phase.offset(stride, place)] = line;
        place_of[line + phase.offset(stride, place)] = place;
      }
    }

    LoweredSchedule::Phase lowered{
        .first_step = {0}, .queue = phase.queue, .priority = phase.priority};
    for (std::uint32_t member = 0; member < members; ++member) {
      const std::uint32_t place = place_of[member];
      const std::uint32_t count = lead + first_of[place + 1] - first_of[place];
      lowered.first_step.push_back(lowered.first_step.back() +
                                   (line_of[member] == kNone ? 0 : count));
    }
    lowered.steps.resize(lowered.first_step.back());

    std::vector<Dependencies::Edge> edges;
    for (std::uint32_t member = 0; member < members; ++member) {
      if (line_of[member] == kNone) continue;
      const auto member_of = [&](std::uint32_t step) {
        return line_of[member] + phase.offset(stride, graph.steps[step].member);
      };
      const auto index_of_step = [&](std::uint32_t step) {
        return lowered.first_step[member_of(step)] + lead + step -
               first_of[graph.steps[step].member];
      };
      if (lead == 1) lowered.steps[lowered.first_step[member]] = {lead_delay, member};
      const std::uint32_t place = place_of[member];
      const std::uint32_t neighbour =
          line_of[member] + phase.offset(stride, (place + 1) % graph.members);
      for (std::uint32_t step = first_of[place]; step < first_of[place + 1]; ++step) {
        const StepGraph::Step& source = graph.steps[step];
        const std::uint32_t index = index_of_step(step);
        LoweredSchedule::Step& target = lowered.steps[index];
        target.member = member;
        target.first_send = size32(lowered.sends);
        target.send_count = size32(source.sends);
        target.repeat = source.repeat;
        const Bytes reduced = share_of(phase.size, source.reduction_traffic, graph.blocks);
        target.delay = checked_sum(source.compute,
                                   schedule_.reduction_time(phase, reduced, reduction_bandwidth_));
        for (const StepGraph::Send& send : source.sends) {
          lowered.sends.push_back(
              {share_of(carried, send.blocks.count, graph.blocks),
               route(member, phase.pattern.tiered ? neighbour : member_of(send.step)),
               index_of_step(send.step), 1, source.acknowledged ? index : kNone});
          add_transport(lowered.sends.back(), member, member_of(send.step), runs * source.repeat);
        }
        if (lead == 1 && graph.order.waits()[step] == 0) {
          edges.push_back({lowered.first_step[member], index});
        }
        for (const std::uint32_t next : graph.order.successors(step)) {
          edges.push_back({index, index_of_step(next)});
        }
      }
    }
    lowered.order = {size32(lowered.steps), edges};
    count_arrivals(lowered, delay);
    return lowered;
  }

 private:
  // A queue of whole messages cannot share a link among capped ones. So where messages are played,
  // the time that a kernel needs beyond the links' is a delay.
  [[nodiscard]] Time launch_delay() const {
    const auto& transport = schedule_.transport;
    if (!transport) return {};
    return checked_sum(transport->launch,
                       std::max(transport->kernel_time - transport->link_time, Time{}));
  }

  /// Counts the payload of a message that is sent so many times, and then adds its overheads.
  void add_transport(LoweredSchedule::Send& send, std::uint32_t from, std::uint32_t to,
                     double times) {
    const auto& transport = schedule_.transport;
    const collectives::Transport::Hop hop =
        transport ? transport->hop(from, to) : collectives::Transport::Hop{};
    wired_.payload[send.route] += times * hop.merged * static_cast<double>(send.size.count);
    send.size = collectives::scaled_size(
        send.size, transport ? hop.merged * transport->wire * hop.load : schedule_.load);
    send.delay = hop.delay;
  }

  /// Only a step that waits for something pays the endpoint delay.
  static void count_arrivals(LoweredSchedule::Phase& phase, Time delay) {
    for (const LoweredSchedule::Send& send : phase.sends) {
      ++phase.steps[send.step].arrivals;
      if (send.acknowledged != kNone) ++phase.steps[send.acknowledged].arrivals;
    }
    for (LoweredSchedule::Step& step : phase.steps) {
      if (step.arrivals > 0) step.delay = checked_sum(step.delay, delay);
    }
  }

  std::uint32_t route(std::uint32_t from, std::uint32_t to) {
    const auto [entry, is_new] =
        numbers_.try_emplace((std::uint64_t{from} << 32U) | to, size32(wired_.pairs));
    if (is_new) {
      wired_.pairs.push_back({from, to});
      wired_.payload.push_back(0);
    }
    return entry->second;
  }

  const Schedule& schedule_;
  Bandwidth reduction_bandwidth_;
  WiredSchedule& wired_;
  std::unordered_map<std::uint64_t, std::uint32_t> numbers_;
};

}  // namespace

LoweredSchedule lanes_and_queues(const Schedule& schedule) {
  LoweredSchedule lowered_schedule{.active = schedule.active};
  for (std::uint32_t lane = 0; lane < schedule.lanes.size(); ++lane) {
    for (const std::uint32_t phase : schedule.lanes[lane].phases) {
      lowered_schedule.lane_phases.push_back({phase, lane});
      lowered_schedule.queues = std::max(lowered_schedule.queues, schedule.phases[phase].queue + 1);
    }
  }
  return lowered_schedule;
}

WiredSchedule lower_messages(const Schedule& schedule, Bandwidth reduction_bandwidth) {
  LoweredSchedule lowered_schedule = lanes_and_queues(schedule);
  std::vector<double> runs(schedule.phases.size());
  for (const LoweredSchedule::LanePhase& lane_phase : lowered_schedule.lane_phases)
    ++runs[lane_phase.phase];
  WiredSchedule wired;
  MessagePhases phases{schedule, reduction_bandwidth, wired};
  for (std::size_t index = 0; index < runs.size(); ++index) {
    const collectives::Phase& phase = schedule.phases[index];
    const auto lower = [&](const StepGraph& steps) {
      return phases.lower(phase, steps, runs[index], schedule.launch_before(index));
    };
    lowered_schedule.phases.push_back(
        phase.steps ? lower(*phase.steps)
                    : lower(collectives::to_steps(collectives::expand(phase.pattern))));
  }
  lowered_schedule.members = schedule.grid.members();
  lowered_schedule.routes = size32(wired.pairs);
  check_state(lowered_schedule);
  wired.lowered_schedule = std::make_shared<const LoweredSchedule>(std::move(lowered_schedule));
  return wired;
}

WiredSchedule lower_nothing() {
  return {std::make_shared<const LoweredSchedule>(LoweredSchedule{
      .joint = true, .members = 1, .phases = {{.first_step = {0, 0}}}, .lane_phases = {{}}})};
}

WiredSchedule lower_delay(Time time) {
  return {std::make_shared<const LoweredSchedule>(
      LoweredSchedule{.joint = true,
                      .members = 1,
                      .phases = {{.steps = {{time}}, .first_step = {0, 1}, .order = {1, {}}}},
                      .lane_phases = {{}}})};
}

}  // namespace astra::simulation
