#include "simulation/analysis/message_timeline.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "astra_core/engine/isolated_times.hpp"
#include "astra_core/quantity.hpp"

namespace astra::simulation {
namespace {

/// A trace viewer still opens this many messages, and they take a few seconds to play.
constexpr double kMostMessagesShown = 2e6;

/// Notes when each transfer of one collective starts and arrives.
class MessageLog final : public Network {
 public:
  struct Entry {
    TransferId id;
    Bytes size;
    Time start{};
    Time end{};
  };

  explicit MessageLog(std::unique_ptr<Network> network) : network_{std::move(network)} {}

  void start(Time now, const Transfer& transfer) override {
    in_flight_[{transfer.id.lane_phase, transfer.id.message}].push_back(entries_.size());
    entries_.push_back({transfer.id, transfer.size, now});
    network_->start(now, transfer);
  }
  void run_ahead(Time until) override { network_->run_ahead(until); }
  [[nodiscard]] Time next_event() override { return network_->next_event(); }
  [[nodiscard]] NetworkEvents advance_to(Time now) override {
    const NetworkEvents progress = network_->advance_to(now);
    for (const auto& [id, time] : progress.arrivals) {
      const auto flight = in_flight_.find({id.lane_phase, id.message});
      entries_[flight->second.front()].end = time;
      flight->second.pop_front();
      if (flight->second.empty()) in_flight_.erase(flight);
    }
    return progress;
  }

  /// In order of start.
  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }

 private:
  std::unique_ptr<Network> network_;
  std::vector<Entry> entries_;
  /// A step that repeats sends under one id, in order.
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::deque<std::size_t>> in_flight_;
};

/// By phase and send: the member that sends it.
std::vector<std::vector<std::uint32_t>> senders_in(const LoweredSchedule& schedule) {
  std::vector<std::vector<std::uint32_t>> senders;
  for (const LoweredSchedule::Phase& phase : schedule.phases) {
    std::vector<std::uint32_t>& of_phase = senders.emplace_back(phase.sends.size());
    for (const LoweredSchedule::Step& step : phase.steps) {
      std::fill_n(of_phase.begin() + step.first_send, step.send_count, step.member);
    }
  }
  return senders;
}

/// Puts each span on the first track that is free.
void lay_out_messages(RankTimeline& rank) {
  std::vector<Time> free_from;
  for (Span& span : rank.spans) {
    auto track = std::ranges::find_if(free_from, [&](Time from) { return from <= span.start; });
    if (track == free_from.end()) {
      track = free_from.insert(track, Time{});
      rank.tracks.push_back(fmt::format("messages {}", free_from.size()));
    }
    *track = span.end;
    span.track = static_cast<std::uint32_t>(track - free_from.begin());
  }
}

std::vector<bool> shown_ranks(std::span<const Rank> ranks, std::uint32_t count) {
  std::vector<bool> is_shown(count, ranks.empty());
  for (const Rank rank : ranks) {
    if (rank >= count) {
      throw InputError{{},
                       fmt::format("there is no rank {} to show", rank),
                       fmt::format("the ranks are numbered from 0 to {}", count - 1)};
    }
    is_shown[rank] = true;
  }
  return is_shown;
}

}  // namespace

Timeline message_timeline(Settings settings, const topologies::Topology& topology,
                          const PlacedJob& job, std::span<const Rank> ranks) {
  const std::uint32_t count = size32(job.npus);
  const std::vector<bool> is_shown = shown_ranks(ranks, count);
  settings.grain = Grain::messages;
  Warnings repeated;
  Lowered lowered = lower(settings, topology, {&job, 1}, repeated);
  if (lowered.transfers > kMostMessagesShown) {
    throw InputError{{"--timeline"},
                     fmt::format("this collective has {} messages, and the limit is {}",
                                 format_count(static_cast<std::int64_t>(lowered.transfers)),
                                 format_count(static_cast<std::int64_t>(kMostMessagesShown))),
                     "use fewer NPUs or chunks"};
  }
  ExecutionGraph& graph = lowered.graph;
  const std::uint32_t collective = graph.calls_of(0).front().collective;
  graph.collectives[collective].lockstep = graph.collectives[collective].rounds = kNone;
  MessageLog log{backends::make_network(settings.backend, graph.fabric, graph.changes)};
  static_cast<void>(IsolatedTimes{graph, log}.duration(collective, 0));

  const LoweredSchedule& schedule = graph.schedule_of(collective);
  const auto senders = senders_in(schedule);
  Timeline timeline{.complete = ranks.empty()};
  std::vector<Rank> rank_of(count);
  for (Rank rank = 0; rank < count; ++rank) {
    rank_of[graph.calls_of(rank).front().member] = rank;
    timeline.names.push_back(fmt::format("to rank {}", rank));
    timeline.ranks.push_back({rank});
  }
  if (schedule.joint) timeline.names = {"streams along trees"};
  for (const auto& [id, size, start, end] : log.entries()) {
    if (schedule.joint) {  // A stream's slices are too many to show, and all ranks take part.
      for (RankTimeline& rank : timeline.ranks) {
        rank.spans.push_back(
            {.kind = workloads::OpKind::send, .start = start, .end = end, .size = size});
      }
      continue;
    }
    const std::uint32_t number = schedule.lane_phases[id.lane_phase].phase;
    const LoweredSchedule::Phase& phase = schedule.phases[number];
    const Rank receiver = rank_of[phase.steps[phase.sends[id.message].step].member];
    timeline.ranks[rank_of[senders[number][id.message]]].spans.push_back(
        {.name = receiver,
         .kind = workloads::OpKind::send,
         .start = start,
         .end = end,
         .size = size});
  }
  std::erase_if(timeline.ranks, [&](const RankTimeline& rank) { return !is_shown[rank.rank]; });
  for (RankTimeline& rank : timeline.ranks) lay_out_messages(rank);
  return timeline;
}

}  // namespace astra::simulation
