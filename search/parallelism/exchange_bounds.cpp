#include "search/parallelism/exchange_bounds.hpp"

#include <algorithm>
#include <limits>
#include <ranges>
#include <unordered_map>

namespace astra::parallelism {
namespace {

constexpr double kNever = std::numeric_limits<double>::infinity();

/// Work that passes through one link or queue. None starts before `head`, and the least that
/// follows any of it is `tail`, so the collective takes at least the sum of the three.
struct Passage {
  double head = kNever;
  double work = 0;
  double tail = kNever;

  void add(double before, double more, double after) {
    head = std::min(head, before);
    work += more;
    tail = std::min(tail, after);
  }
  [[nodiscard]] double least_time() const { return work > 0 ? head + work + tail : 0; }
};

/// The longest chains of a phase's steps.
struct Chains {
  std::vector<double> before;  ///< By step: until it starts.
  std::vector<double> after;   ///< From its end.
  double length = 0;
};

Chains chains_of(const Dependencies& steps, const std::vector<double>& times) {
  Chains chains{std::vector<double>(times.size()), std::vector<double>(times.size())};
  const std::vector<std::uint32_t> order = steps.order();
  for (const std::uint32_t step : order) {
    const double end = chains.before[step] + times[step];
    chains.length = std::max(chains.length, end);
    for (const std::uint32_t next : steps.successors(step)) {
      chains.before[next] = std::max(chains.before[next], end);
    }
  }
  for (const std::uint32_t step : std::views::reverse(order)) {
    for (const std::uint32_t next : steps.successors(step)) {
      chains.after[step] = std::max(chains.after[step], times[next] + chains.after[next]);
    }
  }
  return chains;
}

double per_byte(Bandwidth rate) { return 1 / static_cast<double>(rate.bytes_per_second); }

/// `pace` is the seconds a byte of the busiest link.
double sending_seconds(Bytes size, double pace, Bandwidth rate_cap) {
  return static_cast<double>(size.count) *
         std::max(pace, rate_cap == Bandwidth{} ? 0 : per_byte(rate_cap));
}

std::span<const CollectivePlan::Send> sends_of(const CollectivePlan::Phase& phase,
                                               std::uint32_t step) {
  return std::span{phase.sends}.subspan(phase.steps[step].first_send, phase.steps[step].send_count);
}

}  // namespace

ExchangeBounds::ExchangeBounds(const Settings& settings, const Topology& topology)
    : has_phases_{played_grain(settings) == Grain::phases},
      shares_links_{traits_of(settings.backend).shares_links},
      exchanges_{settings, topology, graph_, ignored_} {}

std::uint32_t ExchangeBounds::group(std::vector<NpuId> npus, bool listed) {
  const auto [entry, is_new] = groups_.try_emplace({std::move(npus), listed});
  if (is_new) {
    members_ += entry->first.first.size();
    entry->second = exchanges_.collectives().add_communicator(entry->first.first, listed);
  }
  return entry->second;
}

double ExchangeBounds::collective(std::uint32_t group, const CollectiveRequest& request) {
  if (!has_phases_) return 0;
  const std::uint32_t index = exchanges_.collectives().call(group, 0, request, 0).collective;
  while (times_.size() <= index) times_.push_back(least_time(size32(times_)));
  return times_[index];
}

double ExchangeBounds::send(NpuId from, NpuId to, Bytes size, std::uint32_t ranks) {
  const Mailbox box = exchanges_.mailbox(from, to, size, ranks);
  double least = kNever;
  for (std::uint32_t turn = 0; turn < graph_.fabric.equal_paths(box.footprint); ++turn) {
    const FootprintId path{index_of(box.footprint) + turn};
    least = std::min(least, sending_seconds(box.size, seconds_a_byte(path), box.rate_cap) +
                                to_seconds(graph_.fabric.latency(path)));
  }
  return least + to_seconds(box.delay);
}

double ExchangeBounds::busiest_link(std::span<const Messages> all, std::uint32_t ranks) {
  if (!shares_links_) return 0;
  members_ += all.size();
  std::vector<double> bytes;  // By resource.
  double most = 0;
  for (const auto& [from, to, size, count] : all) {
    const Mailbox box = exchanges_.mailbox(from, to, size, ranks);
    // Where whole messages take equal paths in turn, no link's share is certain.
    if (graph_.fabric.equal_paths(box.footprint) > 1) continue;
    bytes.resize(graph_.fabric.resources().size());
    for (const auto [resource, weight] : graph_.fabric.loads(box.footprint)) {
      double& carried = bytes[index_of(resource)];
      carried += weight * count * static_cast<double>(box.size.count);
      most = std::max(most, carried * per_byte(graph_.fabric.resource(resource).capacity));
    }
  }
  return most;
}

double ExchangeBounds::seconds_a_byte(FootprintId footprint) const {
  double most = 0;
  for (const Load& load : graph_.fabric.loads(footprint)) {
    most = std::max(most, load.weight * per_byte(graph_.fabric.resource(load.resource).capacity));
  }
  return most;
}

/// The longest of: a lane with the network to itself, the work of a queue, and that of a link.
double ExchangeBounds::least_time(std::uint32_t collective) const {
  const CollectivePlan& plan = graph_.plan_of(collective);
  if (!plan.joint) return 0;
  const std::span<const FootprintId> routes = graph_.routes_of(collective);
  std::vector<double> paces(routes.size());
  std::ranges::transform(routes, paces.begin(), [&](auto route) { return seconds_a_byte(route); });
  const auto lag_of = [&](const CollectivePlan::Send& send) {
    return (send.rounds * to_seconds(graph_.fabric.latency(routes[send.route]))) +
           to_seconds(send.delay);
  };

  std::vector<Chains> phases;
  phases.reserve(plan.phases.size());
  for (const CollectivePlan::Phase& phase : plan.phases) {
    std::vector<double> times(phase.steps.size());
    for (std::uint32_t step = 0; step < times.size(); ++step) {
      for (const CollectivePlan::Send& send : sends_of(phase, step)) {
        if (send.step != step) continue;
        const double sending = sending_seconds(send.size, paces[send.route], send.rate_cap);
        times[step] = std::max(times[step], sending + lag_of(send));
      }
      times[step] = (times[step] + to_seconds(phase.steps[step].delay)) * phase.steps[step].repeat;
    }
    phases.push_back(chains_of(phase.order, times));
  }

  std::vector<double> lanes(plan.lanes());
  for (const CollectivePlan::Stage& stage : plan.stages)
    lanes[stage.lane] += phases[stage.phase].length;
  std::vector<double> done(plan.lanes());
  std::vector<Passage> queues(plan.queues);
  std::vector<Passage> runs(plan.phases.size());  // Their work is how often a phase runs.
  for (const auto [phase, lane] : plan.stages) {
    const double length = phases[phase].length;
    const double after = lanes[lane] - done[lane] - length;
    queues[plan.phases[phase].queue].add(done[lane], length / plan.active, after);
    runs[phase].add(done[lane], 1, after);
    done[lane] += length;
  }

  std::vector<Passage> carried(routes.size());  // Their work is in bytes.
  for (std::size_t index = 0; index < phases.size(); ++index) {
    const CollectivePlan::Phase& phase = plan.phases[index];
    for (std::uint32_t step = 0; step < phase.steps.size(); ++step) {
      for (const CollectivePlan::Send& send : sends_of(phase, step)) {
        carried[send.route].add(
            runs[index].head + phases[index].before[step],
            runs[index].work * phase.steps[step].repeat * static_cast<double>(send.size.count),
            lag_of(send) + to_seconds(phase.steps[send.step].delay) +
                phases[index].after[send.step] + runs[index].tail);
      }
    }
  }
  std::unordered_map<ResourceId, Passage> links;
  for (std::size_t route = 0; route < routes.size(); ++route) {
    const auto [head, bytes, tail] = carried[route];
    for (const auto [resource, weight] : graph_.fabric.loads(routes[route])) {
      const Bandwidth capacity = graph_.fabric.resource(resource).capacity;
      links[resource].add(head, bytes * weight * per_byte(capacity), tail);
    }
  }

  double least = std::ranges::max(lanes);
  for (const Passage& queue : queues) least = std::max(least, queue.least_time());
  for (const auto& [resource, link] : links) least = std::max(least, link.least_time());
  return least;
}

}  // namespace astra::parallelism
