#include "search/overlay/assess/rounds.hpp"

#include <cmath>
#include <map>
#include <numeric>
#include <stdexcept>

#include "astra_core/engine/engine.hpp"

namespace astra::overlay {
namespace {

/// Fewer rounds are played where they would have more than about this many.
constexpr std::size_t kTransfersPlayed = 60'000;

/// By round and silo: when the silo has all that it needs for its next round, in seconds.
using RoundEnds = std::vector<std::vector<double>>;

class RoundPlayer {
 public:
  /// The clock counts picoseconds for 106 days, and a round of a large model can take hours. All
  /// times and rates scale together, so a long round is played sped up to about a second.
  RoundPlayer(const DelayModel& model, Backend backend, double expected_round)
      : model_{model}, backend_{backend}, speed_{std::ceil(expected_round)} {}

  /// A `hub` sends when it has heard from all, and every other silo when it has computed.
  [[nodiscard]] RoundEnds play_rounds(std::span<const Arc> arcs, std::uint32_t rounds,
                                      Silo hub = kNone) const {
    ExecutionGraph graph;
    add_mailboxes(arcs, graph);
    std::vector<std::vector<std::uint32_t>> ports(model_.size());
    for (std::uint32_t index = 0; index < arcs.size(); ++index) {
      ports[arcs[index].src].push_back(index);
      ports[arcs[index].dst].push_back(index);
    }
    for (Silo silo = 0; silo < model_.size(); ++silo) {
      graph.ranks.push_back({.program = silo, .first_port = size32(graph.ports)});
      graph.ports.insert(graph.ports.end(), ports[silo].begin(), ports[silo].end());
      graph.programs.push_back(program_of(silo, arcs, ports[silo], rounds, silo == hub));
    }
    const Outcome outcome = play(graph, *make_network(backend_, graph.fabric));
    if (!outcome.succeeded()) throw std::logic_error{"the rounds of an overlay stalled"};

    RoundEnds ends(rounds, std::vector<double>(model_.size()));
    for (Silo silo = 0; silo < model_.size(); ++silo) {
      const std::uint32_t tasks_per_round = size32(graph.programs[silo].tasks) / rounds;
      for (std::uint32_t round = 0; round < rounds; ++round) {
        ends[round][silo] =
            speed_ * to_seconds(outcome.record({silo, round * tasks_per_round}).end);
      }
    }
    return ends;
  }

 private:
  [[nodiscard]] Task wait(double seconds) const {
    return {.kind = Task::Kind::delay, .duration = from_seconds(seconds / speed_)};
  }

  [[nodiscard]] Load add_link(Fabric& fabric, double seconds_per_model) const {
    const auto size = static_cast<double>(model_.conditions().model_size.count);
    const double rate = std::min(speed_ * size / seconds_per_model, 1e18);
    return {fabric.add_resource({Bandwidth{std::llround(rate)}})};
  }

  /// One for each arc: over its sender's uplink, the core links of its route, and a downlink.
  void add_mailboxes(std::span<const Arc> arcs, ExecutionGraph& graph) const {
    std::map<Arc, Load> links;  // An access link has no silo at its outer end.
    std::vector<Load> loads;
    const auto cross = [&](Arc link, double seconds_per_model) {
      const auto [entry, is_new] = links.try_emplace(link);
      if (is_new) entry->second = add_link(graph.fabric, seconds_per_model);
      loads.push_back(entry->second);
    };
    for (const auto [src, dst] : arcs) {
      loads.clear();
      cross({src, kNone}, model_.access(src));
      const std::vector<Silo> path = model_.network().path(src, dst);
      for (std::size_t at = 1; at < path.size(); ++at) {
        cross({path[at - 1], path[at]}, model_.core_link());
      }
      cross({kNone, dst}, model_.access(dst));
      graph.mailboxes.push_back(
          {graph.fabric.add_footprint(loads, Time{}), model_.conditions().model_size, dst});
    }
  }

  /// Each round's first task marks its end. An arc carries one model at a time, as a connection
  /// does. Its latency is a wait at the receiver, so that the next can leave while one is in
  /// flight.
  [[nodiscard]] TaskGraph program_of(Silo silo, std::span<const Arc> arcs,
                                     std::span<const std::uint32_t> ports, std::uint32_t rounds,
                                     bool is_hub) const {
    constexpr std::uint32_t kEnd = 0;
    constexpr std::uint32_t kCompute = 1;
    std::vector round{wait(0), wait(model_.compute(silo))};
    std::vector<Dependencies::Edge> within{{kCompute, kEnd}};
    std::vector<Dependencies::Edge> across{{kEnd, kCompute}};  // From one round to the next.
    for (std::uint32_t port = 0; port < ports.size(); ++port) {
      const Arc arc = arcs[ports[port]];
      const std::uint32_t task = size32(round);
      across.push_back({task, task});
      if (arc.src == silo) {
        round.push_back({.kind = Task::Kind::send, .account = 0, .binding = port});
        within.push_back({is_hub ? kEnd : kCompute, task});
      } else {
        round.push_back({.kind = Task::Kind::receive, .account = 0, .binding = port});
        round.push_back(wait(model_.latency(arc)));
        within.insert(within.end(), {{task, task + 1}, {task + 1, kEnd}});
      }
    }

    TaskGraph program{.ports = size32(ports)};
    std::vector<Dependencies::Edge> edges;
    for (std::uint32_t count = 0; count < rounds; ++count) {
      const std::uint32_t first = size32(program.tasks);
      program.tasks.insert(program.tasks.end(), round.begin(), round.end());
      for (const auto [before, after] : within) edges.push_back({first + before, first + after});
      if (count == 0) continue;
      const std::uint32_t earlier = first - size32(round);
      for (const auto [before, after] : across) edges.push_back({earlier + before, first + after});
    }
    program.dependencies = std::make_shared<Dependencies>(size32(program.tasks), edges);
    return program;
  }

  const DelayModel& model_;
  Backend backend_;
  double speed_;
};

/// Compares the last quarter of the rounds with the one before, which averages out patterns that
/// span several rounds. The first half is left for the start to wear off.
///
/// Silos far from the slowest cycle can run ahead for very long, so progress is that of the last
/// silo. In a ring all are on that cycle, and their mean is steadier.
double steady_round(const RoundEnds& ends, bool is_ring) {
  const auto reached = [&](std::size_t round) {
    const std::vector<double>& times = ends[round];
    return is_ring ? std::reduce(times.begin(), times.end()) / size32(times)
                   : std::ranges::max(times);
  };
  const std::size_t quarter = ends.size() / 4;
  double sum = 0;
  for (std::size_t round = 3 * quarter; round < ends.size(); ++round) {
    sum += reached(round) - reached(round - quarter);
  }
  return sum / static_cast<double>(quarter * quarter);
}

/// A quarter of the rounds to play. It is whole turns of the slowest cycle, if that is not too
/// much.
std::uint32_t quarter_of_rounds(std::size_t arcs, std::size_t cycle) {
  constexpr std::size_t kWanted = 50;
  const std::size_t most = std::max<std::size_t>(kTransfersPlayed / 4 / arcs, 1);
  const std::size_t in_turns = (kWanted + cycle - 1) / cycle * cycle;
  return static_cast<std::uint32_t>(in_turns <= most ? in_turns : std::min(kWanted, most));
}

/// All start each round together, so each is played alone.
double mean_drawn_round(const RoundPlayer& player, const Matcha& matcha, std::uint64_t seed) {
  constexpr int kMostRounds = 200;
  Random random{seed, index_of(Stream::matchings)};
  double sum = 0;
  int rounds = 0;
  for (std::size_t played = 0; played < kTransfersPlayed && rounds < kMostRounds; ++rounds) {
    const std::vector<Arc> arcs = matcha.draw(random);
    sum += std::ranges::max(player.play_rounds(arcs, 1).front());
    played += arcs.size();
  }
  return sum / rounds;
}

}  // namespace

double simulate_rounds(const DelayModel& model, const Scheme& scheme, const Cycle& formula,
                       Backend backend, std::uint64_t seed) {
  const RoundPlayer player{model, backend, formula.mean};
  if (const auto* matcha = std::get_if<Matcha>(&scheme)) {
    return mean_drawn_round(player, *matcha, seed);
  }
  const Overlay arcs = arcs_of(scheme, model.size());
  if (const auto* star = std::get_if<Star>(&scheme)) {
    // The hub holds all in step, so a start wears off at once.
    return steady_round(player.play_rounds(arcs, 8, star->hub), false);
  }
  const std::uint32_t quarter = quarter_of_rounds(arcs.size(), formula.silos.size());
  return steady_round(player.play_rounds(arcs, 4 * quarter), arcs.size() == model.size());
}

}  // namespace astra::overlay
