#include "simulation/lowering/phase_lowering.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "collectives/streams.hpp"
#include "simulation/cost/link_load.hpp"

namespace astra::simulation {

using collectives::Message;
using collectives::PatternUse;
using collectives::Phase;
using collectives::Round;
using collectives::Schedule;
using collectives::StepGraph;
using collectives::Transport;

namespace {

std::int64_t largest_message(const Round& round) {
  return std::ranges::max(round.messages, {},
                          [](const Message& message) { return message.blocks.count; })
      .blocks.count;
}

Bundle bundle_of(const Schedule& schedule, std::span<const Phase> phases, const Round& round) {
  Bundle bundle{schedule.lines(phases.front())};
  const std::uint32_t stride = schedule.grid.stride(phases.front().side);
  const auto largest = static_cast<double>(largest_message(round));
  bundle.streams.reserve(phases.size() * round.messages.size());
  for (const Phase& phase : phases) {
    for (const Message& message : round.messages) {
      bundle.streams.push_back({phase.offset(stride, message.from),
                                phase.offset(stride, message.to),
                                static_cast<double>(message.blocks.count) / largest});
    }
  }
  // In one order, so that rounds over the same links share a footprint.
  if (!std::ranges::is_sorted(bundle.streams))
    std::sort(bundle.streams.begin(), bundle.streams.end());
  return bundle;
}

Bundle among_all_pairs(const Schedule& schedule, const Phase& phase) {
  const std::uint32_t members = phase.pattern.members;
  const std::uint32_t stride = schedule.grid.stride(phase.side);
  Bundle bundle{schedule.lines(phase)};
  if (!phase.pattern.tiered) {
    bundle.all_pairs = {members, stride};
    return bundle;
  }
  for (std::uint32_t place = 0; place < members; ++place) {
    bundle.streams.push_back({place * stride, (place + 1) % members * stride, members - 1.0});
  }
  return bundle;
}

/// Sums the streams into one for each pair, in order of sender.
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

PatternUse in_one_segment(PatternUse use) {
  use.segments = 1;
  return use;
}

/// What each pair of members exchanges in all of the schedule, as a share of its buffer. It does
/// not depend on the size, so that a group's collectives share the footprint.
Bundle all_streams(const Schedule& schedule) {
  const Transport& transport = *schedule.transport;
  const std::uint32_t members = schedule.grid.members();
  Bundle bundle{
      .lines = {0}, .load_within = transport.inside.load, .load_between = transport.between.load};
  const std::vector<bool> rounds = collectives::all_pairs_rounds(schedule.phases.front().pattern);
  if (!rounds.empty()) {
    // Such a schedule has one lane, and is within one node if a switch merges its messages.
    bundle.all_pairs = {members, 1, transport.inside.merged * size32(rounds) / members};
    return bundle;
  }
  std::vector<Stream> streams;
  std::size_t summed = 0;
  for (const Phase& phase : schedule.phases) {
    // Lanes mostly repeat the pairs of earlier ones, so summing as it doubles keeps the list short.
    if (streams.size() > 2 * summed) {
      streams = sum_by_pair(streams, members);
      summed = streams.size();
    }
    const collectives::Rounds pattern = collectives::expand(in_one_segment(phase.pattern));
    const double block = 1 / static_cast<double>(pattern.blocks * std::ssize(schedule.lanes));
    for (std::uint32_t index = 0; index < pattern.rounds.count; ++index) {
      const Round round = pattern.rounds.at(index);
      for (const Message& message : round.messages) {
        streams.push_back({phase.offset(1, message.from), phase.offset(1, message.to),
                           block * round.repeat * static_cast<double>(message.blocks.count)});
      }
    }
  }
  bundle.streams = sum_by_pair(streams, members);
  for (Stream& stream : bundle.streams) {
    stream.weight *= transport.hop(stream.from, stream.to).merged;
  }
  return bundle;
}

WiredSchedule lower_one_transfer(Bytes size, const Transport& transport, const Bundle* bundle) {
  LoweredSchedule::Send send{.size = collectives::scaled_size(size, transport.wire), .step = 1};
  if (transport.kernel_time > Time{}) {
    send.rate_cap = collectives::rate_of(static_cast<double>(send.size.count) /
                                         to_seconds(transport.kernel_time));
  }
  const std::array<Dependencies::Edge, 1> edges{{{0, 1}}};
  const LoweredSchedule::Step sending{
      .delay = transport.pipeline_delay, .send_count = 1, .arrivals = 1};
  LoweredSchedule lowered_schedule{.joint = true,
                                   .members = 1,
                                   .routes = 1,
                                   .phases = {{.steps = {{transport.launch}, sending},
                                               .first_step = {0, 2},
                                               .order = {2, edges},
                                               .sends = {send}}},
                                   .lane_phases = {{}}};
  return {.lowered_schedule = std::make_shared<const LoweredSchedule>(std::move(lowered_schedule)),
          .bundles = {bundle},
          .payload = {static_cast<double>(size.count)}};
}

}  // namespace

double Bundle::total_weight() const {
  double sum = all_pairs.weight * all_pairs.members * (all_pairs.members - 1.0);
  for (const Stream& stream : streams) sum += stream.weight;
  return (sum * size32(lines)) + (sliced ? sliced->pinned_sent : 0);
}

void add_line(const Bundle& bundle, std::span<const NpuId> npus, Router& router) {
  for (const Stream& stream : bundle.streams) {
    router.add_stream(npus[stream.from], npus[stream.to], stream.weight);
  }
  if (bundle.all_pairs.members == 0) return;
  std::vector<NpuId> everyone(bundle.all_pairs.members);
  for (std::size_t place = 0; place < everyone.size(); ++place) {
    everyone[place] = npus[place * bundle.all_pairs.stride];
  }
  router.add_all_pairs(everyone, bundle.all_pairs.weight);
}

void add_streams(const Bundle& bundle, std::span<const NpuId> npus, Router& router) {
  for (const std::uint32_t line : bundle.lines) add_line(bundle, npus.subspan(line), router);
  if (!bundle.sliced) return;
  for (const auto& [path, weight] : bundle.sliced->pinned) router.add_pinned(path, weight);
}

const Bundle* PhaseLowering::intern(Bundle bundle) {
  return &*bundles_.insert(std::move(bundle)).first;
}

PhaseLowering::PhaseOutline PhaseLowering::expand_outline(const Schedule& schedule,
                                                          std::span<const Phase> phases,
                                                          const PatternUse& use) {
  const Phase& phase = phases.front();
  PhaseOutline outline{use.members};
  for (const bool reduces : collectives::all_pairs_rounds(use)) {
    const Bundle* bundle = intern(among_all_pairs(schedule, phase));
    // A member reads the block of each of the others, and reads and writes its own.
    outline.rounds.push_back({bundle, 1, reduces ? use.members + 1 : 0});
  }
  if (!outline.rounds.empty()) return outline;
  const collectives::Rounds pattern = collectives::expand(use);
  outline.blocks = pattern.blocks;
  for (std::uint32_t index = 0; index < pattern.rounds.count; ++index) {
    const Round round = pattern.rounds.at(index);
    outline.rounds.push_back(
        {intern(bundle_of(schedule, phases, round)), largest_message(round),
         reduction_bandwidth_ == Bandwidth{} ? 0 : collectives::most_reduction_traffic(round),
         round.repeat});
  }
  return outline;
}

// Once a pipeline is full, each further segment only repeats the round in which all of it works.
PhaseLowering::PhaseOutline PhaseLowering::outline_of(const Schedule& schedule,
                                                      std::span<const Phase> phases) {
  const Phase& phase = phases.front();
  std::vector<Order> orders;
  orders.reserve(phases.size());
  for (const Phase& each : phases) orders.push_back(each.order);
  PatternUse use = phase.pattern;
  if (use.segments > 1) {
    use.segments = std::min(use.segments, collectives::expand(in_one_segment(use)).rounds.count);
  }
  const std::tuple key{schedule.grid, phase.side, schedule.root, use, std::move(orders)};
  auto known = outlines_.find(key);
  if (known == outlines_.end()) {
    known = outlines_.emplace(key, expand_outline(schedule, phases, use)).first;
  }
  PhaseOutline outline = known->second;
  if (use.segments < phase.pattern.segments) {
    outline.blocks = phase.pattern.segments;
    outline.rounds[use.segments - 1].repeat += phase.pattern.segments - use.segments;
  }
  return outline;
}

/// Lowers all the lanes as one transfer, which its busiest link paces. Each lane is one phase of
/// all the members.
WiredSchedule PhaseLowering::lower_pipeline(const Schedule& schedule) {
  const Transport& transport = *schedule.transport;
  std::vector<std::pair<PatternUse, Order>> lanes;
  lanes.reserve(schedule.phases.size());
  for (const Phase& phase : schedule.phases) {
    lanes.emplace_back(in_one_segment(phase.pattern), phase.order);
  }
  const Bundle*& bundle = pipelines_[{std::move(lanes), transport.node_of, transport.inside.load,
                                      transport.between.load}];
  if (bundle == nullptr) bundle = intern(all_streams(schedule));

  return lower_one_transfer(schedule.size, transport, bundle);
}

WiredSchedule PhaseLowering::lower_sliced(const Schedule& schedule) {
  const Transport& transport = *schedule.transport;
  Bundle bundle{.lines = {0},
                .load_within = transport.inside.load,
                .load_between = transport.between.load,
                .sliced = schedule.streams};
  bundle.streams.reserve(schedule.streams->routed.size());
  for (const auto& [from, to, weight] : schedule.streams->routed) {
    bundle.streams.push_back({from, to, weight});
  }
  return lower_one_transfer(schedule.size, transport, intern(std::move(bundle)));
}

WiredSchedule PhaseLowering::lower_at_once(const Schedule& schedule) {
  const Transport transport = schedule.transport.value_or(
      Transport{.wire = schedule.load,
                .launch = checked_sum(schedule.endpoint_delay, schedule.launch),
                .pipeline_delay = schedule.endpoint_delay});
  Bundle bundle{
      .lines = {0}, .load_within = transport.inside.load, .load_between = transport.between.load};
  const StepGraph& graph = *schedule.phases.front().steps;
  for (const StepGraph::Step& step : graph.steps) {
    for (const StepGraph::Send& send : step.sends) {
      bundle.streams.push_back(
          {step.member, graph.steps[send.step].member,
           static_cast<double>(send.blocks.count) / static_cast<double>(graph.blocks)});
    }
  }
  if (bundle.streams.empty()) return lower_delay(transport.launch);
  return lower_one_transfer(schedule.size, transport, intern(std::move(bundle)));
}

WiredSchedule PhaseLowering::lower(const Schedule& schedule) {
  if (schedule.streams) return lower_sliced(schedule);
  if (schedule.transport) return lower_pipeline(schedule);
  LoweredSchedule lowered_schedule = lanes_and_queues(schedule);
  WiredSchedule wired;
  std::map<const Bundle*, std::uint32_t> routes;
  // Channels, which run one pattern in their own orders, keep in step as one lane. Apart, a slow
  // link could shift them so that they hid each other's latency, and speed the collective up.
  const std::size_t together = schedule.phases.front().order ? schedule.phases.size() : 1;
  if (together > 1) lowered_schedule.lane_phases.resize(1);
  for (std::size_t first = 0; first < schedule.phases.size(); first += together) {
    const Phase& phase = schedule.phases[first];
    const PhaseOutline outline =
        outline_of(schedule, std::span{schedule.phases}.subspan(first, together));
    LoweredSchedule::Phase lowered{
        .steps = {{checked_sum(schedule.endpoint_delay, schedule.launch_before(first))}},
        .queue = phase.queue,
        .priority = phase.priority};
    std::vector<Dependencies::Edge> edges;
    for (const RoundOutline& round : outline.rounds) {
      const std::uint32_t step = size32(lowered.steps);
      const Bytes reduced = share_of(phase.size, round.reduction_traffic, outline.blocks);
      const Time delay = checked_sum(schedule.endpoint_delay,
                                     schedule.reduction_time(phase, reduced, reduction_bandwidth_));
      lowered.steps.push_back({.delay = checked_product(delay, round.repeat),
                               .first_send = size32(lowered.sends),
                               .send_count = 1,
                               .arrivals = 1});
      const auto [route, is_new] = routes.try_emplace(round.bundle, size32(routes));
      if (is_new) wired.bundles.push_back(round.bundle);
      const Bytes message = share_of(phase.merged_size(), round.largest_message, outline.blocks);
      lowered.sends.push_back({message * round.repeat, route->second, step, round.repeat});
      edges.push_back({step - 1, step});
    }
    lowered.first_step = {0, size32(lowered.steps)};
    lowered.order = {size32(lowered.steps), edges};
    lowered_schedule.phases.push_back(std::move(lowered));
  }
  lowered_schedule.joint = true;
  lowered_schedule.members = 1;
  lowered_schedule.routes = size32(routes);
  wired.payload = route_bytes(lowered_schedule);
  for (LoweredSchedule::Phase& phase : lowered_schedule.phases) {
    for (LoweredSchedule::Send& send : phase.sends)
      send.size = collectives::scaled_size(send.size, schedule.load);
  }
  wired.lowered_schedule = std::make_shared<const LoweredSchedule>(std::move(lowered_schedule));
  return wired;
}

}  // namespace astra::simulation
