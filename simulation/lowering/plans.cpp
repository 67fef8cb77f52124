#include "simulation/lowering/plans.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <unordered_map>

#include <fmt/core.h>

namespace astra {
namespace {

/// The lanes and queues of a schedule, without its phases.
CollectivePlan outline(const Schedule& schedule) {
  CollectivePlan plan{.active = schedule.active};
  for (std::uint32_t lane = 0; lane < schedule.lanes.size(); ++lane) {
    for (const std::uint32_t phase : schedule.lanes[lane].phases) {
      plan.stages.push_back({phase, lane});
      plan.queues = std::max(plan.queues, schedule.phases[phase].queue + 1);
    }
  }
  return plan;
}

/// While a collective runs, each of its lanes has state for every step and every route.
void check_state(const CollectivePlan& plan) {
  constexpr std::size_t kMaxState = 100'000'000;  // About 2 GB.
  std::size_t state = std::size_t{plan.lanes()} * plan.routes;
  for (const CollectivePlan::Stage& stage : plan.stages)
    state += plan.phases[stage.phase].steps.size();
  if (state <= kMaxState) return;
  throw InputError{
      {},
      fmt::format("a collective of {} ranks in {} pieces is too large to play message by message",
                  plan.members, plan.lanes()),
      "use fewer chunks, or --grain phases on the flow or the analytical backend"};
}

Time reduction_time(Bytes traffic, Bandwidth memory) {
  return memory.bytes_per_second == 0 ? Time{} : traffic / memory;
}

/// Reducing is free where a switch does it, and where a transport's own times cover it.
Bandwidth reduction_rate(const Schedule& schedule, const Phase& phase, Bandwidth memory) {
  const bool in_switch = phase.pattern.algorithm.pattern == Pattern::in_network;
  return in_switch || schedule.transport ? Bandwidth{} : memory;
}

/// The size of which a phase's messages are shares, as the links carry them.
Bytes carried_size(const Phase& phase) { return scaled_size(phase.size, link_load(phase.pattern)); }

/// From a line's first member to the member at a place of the phase's pattern.
std::uint32_t offset_of(const Phase& phase, std::uint32_t stride, std::uint32_t place) {
  return phase.order ? (*phase.order)[place] : place * stride;
}

/// Lays one pattern's steps along every line of a phase.
class MessagePhases {
 public:
  MessagePhases(const Schedule& schedule, Bandwidth reduction_bandwidth,
                std::vector<Stream>& routes)
      : schedule_{schedule}, reduction_bandwidth_{reduction_bandwidth}, routes_{routes} {}

  CollectivePlan::Phase lower(const Phase& phase, const StepGraph& graph) {
    const Grid& grid = schedule_.grid;
    const std::uint32_t members = grid.members();
    const std::uint32_t stride = grid.stride(phase.side);
    const Time delay = graph.imported ? Time{} : schedule_.endpoint_delay;
    const Time lead_delay = checked_sum(delay, launch_delay());
    const std::uint32_t lead = lead_delay > Time{} ? 1 : 0;  // A step that only pays that.
    const Bytes carried = carried_size(phase);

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
        line_of[line + offset_of(phase, stride, place)] = line;
        place_of[line + offset_of(phase, stride, place)] = place;
      }
    }

    CollectivePlan::Phase lowered{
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
        return line_of[member] + offset_of(phase, stride, graph.steps[step].member);
      };
      const auto index_of_step = [&](std::uint32_t step) {
        return lowered.first_step[member_of(step)] + lead + step -
               first_of[graph.steps[step].member];
      };
      if (lead == 1) lowered.steps[lowered.first_step[member]] = {lead_delay, member};
      const std::uint32_t place = place_of[member];
      for (std::uint32_t step = first_of[place]; step < first_of[place + 1]; ++step) {
        const StepGraph::Step& source = graph.steps[step];
        const std::uint32_t index = index_of_step(step);
        CollectivePlan::Step& target = lowered.steps[index];
        target.member = member;
        target.first_send = size32(lowered.sends);
        target.send_count = size32(source.sends);
        target.repeat = source.repeat;
        target.delay =
            checked_sum(source.compute,
                        reduction_time(share_of(phase.size, source.reduction_traffic, graph.blocks),
                                       reduction_rate(schedule_, phase, reduction_bandwidth_)));
        for (const StepGraph::Send& send : source.sends) {
          lowered.sends.push_back({share_of(carried, send.blocks.count, graph.blocks),
                                   route(member, member_of(send.step)), index_of_step(send.step), 1,
                                   source.acknowledged ? index : kNone});
          add_transport(lowered.sends.back(), member, member_of(send.step));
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
  // A queue of whole messages cannot share a link among capped ones. So at this grain, the time
  // that a kernel needs beyond the links' is a delay.
  [[nodiscard]] Time launch_delay() const {
    const auto& transport = schedule_.transport;
    if (!transport) return {};
    return checked_sum(transport->launch,
                       std::max(transport->kernel_time - transport->link_time, Time{}));
  }

  void add_transport(CollectivePlan::Send& send, std::uint32_t from, std::uint32_t to) const {
    if (!schedule_.transport) return;
    const Transport::Hop& hop = schedule_.transport->hop(from, to);
    send.size = scaled_size(send.size, schedule_.transport->wire * hop.load);
    send.delay = hop.delay;
  }

  /// Only a step that waits for something pays the endpoint delay.
  static void count_arrivals(CollectivePlan::Phase& phase, Time delay) {
    for (const CollectivePlan::Send& send : phase.sends) {
      ++phase.steps[send.step].arrivals;
      if (send.acknowledged != kNone) ++phase.steps[send.acknowledged].arrivals;
    }
    for (CollectivePlan::Step& step : phase.steps) {
      if (step.arrivals > 0) step.delay = checked_sum(step.delay, delay);
    }
  }

  std::uint32_t route(std::uint32_t from, std::uint32_t to) {
    const auto [entry, is_new] =
        numbers_.try_emplace((std::uint64_t{from} << 32U) | to, size32(routes_));
    if (is_new) routes_.push_back({from, to});
    return entry->second;
  }

  const Schedule& schedule_;
  Bandwidth reduction_bandwidth_;
  std::vector<Stream>& routes_;
  std::unordered_map<std::uint64_t, std::uint32_t> numbers_;
};

std::int64_t largest_message(const Round& round) {
  return std::ranges::max(round.messages, {},
                          [](const Message& message) { return message.blocks.count; })
      .blocks.count;
}

Bundle bundle_of(const Schedule& schedule, const Phase& phase, const Round& round) {
  Bundle bundle{schedule.lines(phase)};
  const std::uint32_t stride = schedule.grid.stride(phase.side);
  const auto largest = static_cast<double>(largest_message(round));
  bundle.streams.reserve(round.messages.size());
  for (const Message& message : round.messages) {
    bundle.streams.push_back({offset_of(phase, stride, message.from),
                              offset_of(phase, stride, message.to),
                              static_cast<double>(message.blocks.count) / largest});
  }
  // In one order, so that rounds over the same links share a footprint.
  if (!std::ranges::is_sorted(bundle.streams))
    std::sort(bundle.streams.begin(), bundle.streams.end());
  return bundle;
}

/// One stream for each pair, in order of sender.
std::vector<Stream> sum_by_pair(const std::vector<Stream>& streams, std::uint32_t members) {
  std::vector<std::size_t> ends(members + 1);
  for (const Stream& stream : streams) ++ends[stream.from + 1];
  std::inclusive_scan(ends.begin(), ends.end(), ends.begin());
  std::vector<Stream> by_sender(streams.size());
  for (const Stream& stream : streams) by_sender[ends[stream.from]++] = stream;

  std::vector<Stream> sums;
  std::vector<std::uint32_t> last_to(members, kNone);
  for (const Stream& stream : by_sender) {
    std::uint32_t& last = last_to[stream.to];
    if (last != kNone && sums[last].from == stream.from) {
      sums[last].weight += stream.weight;
    } else {
      last = size32(sums);
      sums.push_back(stream);
    }
  }
  return sums;
}

/// What each pair of members exchanges in all of the schedule, as a share of its buffer. It does
/// not depend on the size, so that a group's collectives share the footprint.
Bundle all_streams(const Schedule& schedule) {
  const std::uint32_t members = schedule.grid.members();
  std::vector<Stream> streams;
  std::size_t summed = 0;
  for (const Phase& phase : schedule.phases) {
    // Lanes mostly repeat the pairs of earlier ones, so summing as it doubles keeps the list short.
    if (streams.size() > 2 * summed) {
      streams = sum_by_pair(streams, members);
      summed = streams.size();
    }
    PatternUse whole = phase.pattern;
    whole.segments = 1;
    const Rounds pattern = expand(whole);
    const double block = 1 / static_cast<double>(pattern.blocks * std::ssize(schedule.lanes));
    for (std::uint32_t index = 0; index < pattern.rounds.count; ++index) {
      const Round round = pattern.rounds.at(index);
      for (const Message& message : round.messages) {
        streams.push_back({offset_of(phase, 1, message.from), offset_of(phase, 1, message.to),
                           block * round.repeat * static_cast<double>(message.blocks.count)});
      }
    }
  }
  Bundle bundle{{0}, sum_by_pair(streams, members)};
  for (Stream& stream : bundle.streams) {
    stream.weight *= schedule.transport->hop(stream.from, stream.to).load;
  }
  return bundle;
}

/// All the lanes as one transfer, which its busiest link paces. Each is one phase of all members.
CollectivePlan plan_pipeline(const Schedule& schedule, std::vector<Bundle>& routes) {
  const Transport& transport = *schedule.transport;
  CollectivePlan::Send send{.size = scaled_size(schedule.size, transport.wire), .step = 1};
  if (transport.kernel_time > Time{}) {
    send.rate_cap =
        rate_of(static_cast<double>(send.size.count) / to_seconds(transport.kernel_time));
  }
  routes.push_back(all_streams(schedule));
  const std::array<Dependencies::Edge, 1> edges{{{0, 1}}};
  return {.joint = true,
          .members = 1,
          .routes = 1,
          .phases = {{.steps = {{transport.launch}, {transport.pipeline_delay, 0, 0, 1, 1}},
                      .first_step = {0, 2},
                      .order = {2, edges},
                      .sends = {send}}},
          .stages = {{}}};
}

}  // namespace

CollectivePlan plan_messages(const Schedule& schedule, Bandwidth reduction_bandwidth,
                             std::vector<Stream>& routes) {
  CollectivePlan plan = outline(schedule);
  MessagePhases phases{schedule, reduction_bandwidth, routes};
  for (const Phase& phase : schedule.phases) {
    plan.phases.push_back(phase.steps ? phases.lower(phase, *phase.steps)
                                      : phases.lower(phase, to_steps(expand(phase.pattern))));
  }
  plan.members = schedule.grid.members();
  plan.routes = size32(routes);
  check_state(plan);
  return plan;
}

CollectivePlan plan_phases(const Schedule& schedule, Bandwidth reduction_bandwidth,
                           std::vector<Bundle>& routes) {
  if (schedule.transport) return plan_pipeline(schedule, routes);
  CollectivePlan plan = outline(schedule);
  std::map<Bundle, std::uint32_t> numbers;
  for (const Phase& phase : schedule.phases) {
    const Rounds pattern = expand(phase.pattern);
    CollectivePlan::Phase lowered{
        .steps = {{schedule.endpoint_delay}}, .queue = phase.queue, .priority = phase.priority};
    std::vector<Dependencies::Edge> edges;
    for (std::uint32_t index = 0; index < pattern.rounds.count; ++index) {
      const Round round = pattern.rounds.at(index);
      const std::uint32_t step = size32(lowered.steps);
      const Bandwidth memory = reduction_rate(schedule, phase, reduction_bandwidth);
      const std::int64_t traffic = memory == Bandwidth{} ? 0 : most_reduction_traffic(round);
      const Bytes reduced = share_of(phase.size, traffic, pattern.blocks);
      const Time delay = checked_sum(schedule.endpoint_delay, reduction_time(reduced, memory));
      lowered.steps.push_back(
          {checked_product(delay, round.repeat), 0, size32(lowered.sends), 1, 1});
      const std::uint32_t route =
          numbers.try_emplace(bundle_of(schedule, phase, round), size32(numbers)).first->second;
      lowered.sends.push_back(
          {share_of(carried_size(phase), largest_message(round), pattern.blocks) * round.repeat,
           route, step, round.repeat});
      edges.push_back({step - 1, step});
    }
    lowered.first_step = {0, size32(lowered.steps)};
    lowered.order = {size32(lowered.steps), edges};
    plan.phases.push_back(std::move(lowered));
  }
  routes.resize(numbers.size());
  while (!numbers.empty()) {
    auto entry = numbers.extract(numbers.begin());
    routes[entry.mapped()] = std::move(entry.key());
  }
  plan.joint = true;
  plan.members = 1;
  plan.routes = size32(routes);
  return plan;
}

CollectivePlan plan_nothing() {
  return {.joint = true, .members = 1, .phases = {{.first_step = {0, 0}}}, .stages = {{}}};
}

CollectivePlan plan_delay(Time time) {
  return {.joint = true,
          .members = 1,
          .phases = {{.steps = {{time}}, .first_step = {0, 1}, .order = {1, {}}}},
          .stages = {{}}};
}

}  // namespace astra
