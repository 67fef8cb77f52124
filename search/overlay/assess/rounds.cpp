#include "search/overlay/assess/rounds.hpp"

#include <cmath>
#include <map>
#include <numeric>
#include <stdexcept>

#include "astra_core/engine/engine.hpp"

namespace astra::search::overlay {

using backends::Backend;

namespace {

/// About the most transfers to play. A large overlay gets fewer rounds.
constexpr std::size_t kTransfersPlayed = 60'000;
/// A transfer over a long route costs the solver more, so it counts once for each so many links.
constexpr std::size_t kLinksATransfer = 3;

/// The size of every played transfer. Each link gets the rate at which this size takes as long as
/// the model would. Rates are whole bytes a second, which the model's own size could leave too
/// coarse or too large.
constexpr Bytes kPlayedSize = 1_GiB;

/// By round and silo: when the silo has all that it needs for its next round, in seconds.
using RoundEnds = std::vector<std::vector<double>>;

/// Visits the sender's uplink, the core links of the route, and the receiver's downlink, each with
/// the time of one model on it. An access link has no silo at its outer end.
void for_each_link(const DelayModel& model, Arc arc, const auto& visit) {
  visit(Arc{arc.src, kNone}, model.access(arc.src));
  const std::vector<Silo> path = model.network().path(arc.src, arc.dst);
  for (std::size_t at = 1; at < path.size(); ++at) {
    const Arc link{path[at - 1], path[at]};
    visit(link, model.core_link(link));
  }
  visit(Arc{kNone, arc.dst}, model.access(arc.dst));
}

/// What one round asks of the links.
struct RoundLoad {
  std::size_t crossings = 0;
  double busiest = 0;  ///< The seconds for which the busiest link works.
};

RoundLoad load_of(const DelayModel& model, const Overlay& arcs) {
  RoundLoad load;
  std::map<Arc, double> busy;
  for (const Arc arc : arcs) {
    for_each_link(model, arc, [&](Arc link, double seconds) {
      ++load.crossings;
      load.busiest = std::max(load.busiest, busy[link] += seconds);
    });
  }
  return load;
}

/// Lowers the rounds of an overlay to an execution graph, and has the engine play it.
class RoundPlayer {
 public:
  /// The clock counts picoseconds for 106 days, and a round of a large model can take hours. All
  /// times and rates scale together, so a long round is played sped up to about a second.
  RoundPlayer(const DelayModel& model, Backend backend, double expected_round)
      : model_{model}, backend_{backend}, speed_{std::ceil(expected_round)} {}

  /// Plays the rounds. A `hub` sends once it has heard from all, and any other silo once it has
  /// computed.
  [[nodiscard]] RoundEnds play_rounds(std::span<const Arc> arcs, std::uint32_t rounds,
                                      Silo hub = kNone) const {
    ExecutionGraph graph;
    add_connections(arcs, graph);
    std::vector<std::vector<std::uint32_t>> endpoints(model_.size());
    for (std::uint32_t index = 0; index < arcs.size(); ++index) {
      endpoints[arcs[index].src].push_back(index);
      endpoints[arcs[index].dst].push_back(index);
    }
    for (Silo silo = 0; silo < model_.size(); ++silo) {
      graph.ranks.push_back({.program = silo, .first_endpoint = size32(graph.endpoints)});
      graph.endpoints.insert(graph.endpoints.end(), endpoints[silo].begin(), endpoints[silo].end());
      graph.programs.push_back(program_of(silo, arcs, endpoints[silo], rounds, silo == hub));
    }
    TaskLog log{model_.size()};
    const Outcome outcome =
        play(graph, *backends::make_network(backend_, graph.fabric), {.observers = {&log}});
    if (!outcome.succeeded()) throw std::logic_error{"the rounds of an overlay stalled"};

    RoundEnds ends(rounds, std::vector<double>(model_.size()));
    for (Silo silo = 0; silo < model_.size(); ++silo) {
      const std::uint32_t tasks_per_round = size32(graph.programs[silo].tasks) / rounds;
      for (const TaskRun& run : log.of(silo)) {
        if (run.id.task % tasks_per_round != 0) continue;
        ends[run.id.task / tasks_per_round][silo] = speed_ * to_seconds(run.end);
      }
    }
    return ends;
  }

 private:
  [[nodiscard]] Task wait(double seconds) const {
    return {.kind = Task::Kind::delay, .duration = from_seconds(seconds / speed_)};
  }

  [[nodiscard]] Load add_link(Fabric& fabric, double seconds_per_model) const {
    const auto size = static_cast<double>(kPlayedSize.count);
    const double rate = std::min(speed_ * size / seconds_per_model, 1e18);
    return {fabric.add_resource({Bandwidth{std::llround(rate)}})};
  }

  /// Adds a connection for each arc.
  void add_connections(std::span<const Arc> arcs, ExecutionGraph& graph) const {
    std::map<Arc, Load> links;
    std::vector<Load> loads;
    for (const Arc arc : arcs) {
      loads.clear();
      for_each_link(model_, arc, [&](Arc link, double seconds_per_model) {
        const auto [entry, is_new] = links.try_emplace(link);
        if (is_new) entry->second = add_link(graph.fabric, seconds_per_model);
        loads.push_back(entry->second);
      });
      graph.connections.push_back(
          {graph.fabric.add_footprint(loads, Time{}), kPlayedSize, arc.dst});
    }
  }

  /// One silo's program. The first task of each round marks that round's end. An arc carries one
  /// model at a time, as a TCP connection does. Its latency is a wait at the receiver, so that the
  /// next model can leave while one is in flight.
  [[nodiscard]] TaskGraph program_of(Silo silo, std::span<const Arc> arcs,
                                     std::span<const std::uint32_t> endpoints, std::uint32_t rounds,
                                     bool is_hub) const {
    constexpr std::uint32_t kEnd = 0;
    constexpr std::uint32_t kCompute = 1;
    std::vector round{wait(0), wait(model_.compute(silo))};
    std::vector<Dependencies::Edge> within{{kCompute, kEnd}};
    std::vector<Dependencies::Edge> across{{kEnd, kCompute}};  // From one round to the next.
    for (std::uint32_t endpoint = 0; endpoint < endpoints.size(); ++endpoint) {
      const Arc arc = arcs[endpoints[endpoint]];
      const std::uint32_t task = size32(round);
      across.push_back({task, task});
      if (arc.src == silo) {
        round.push_back({.kind = Task::Kind::send, .account = 0, .binding = endpoint});
        within.push_back({is_hub ? kEnd : kCompute, task});
      } else {
        round.push_back({.kind = Task::Kind::receive, .account = 0, .binding = endpoint});
        round.push_back(wait(model_.latency(arc)));
        within.insert(within.end(), {{task, task + 1}, {task + 1, kEnd}});
      }
    }

    TaskGraph program{.endpoints = size32(endpoints)};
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

double last_end(const std::vector<double>& ends) { return std::ranges::max(ends); }
double mean_end(const std::vector<double>& ends) {
  return std::reduce(ends.begin(), ends.end()) / size32(ends);
}

/// The seconds of a round in steady state. It compares the last quarter of the rounds with the
/// quarter before, which averages out patterns that span several rounds. The first half is warm-up.
double steady_round(const RoundEnds& ends, double (*reached)(const std::vector<double>&)) {
  const std::size_t quarter = ends.size() / 4;
  double sum = 0;
  for (std::size_t round = 3 * quarter; round < ends.size(); ++round) {
    sum += reached(ends[round]) - reached(ends[round - quarter]);
  }
  return sum / static_cast<double>(quarter * quarter);
}

/// A quarter of the number of rounds to play. It is a multiple of the critical cycle's length,
/// unless that would be too many.
std::uint32_t quarter_of_rounds(std::size_t transfers, std::size_t cycle) {
  constexpr std::size_t kWanted = 50;
  const std::size_t most = std::max<std::size_t>(kTransfersPlayed / 4 / transfers, 1);
  const std::size_t in_turns = (kWanted + cycle - 1) / cycle * cycle;
  return static_cast<std::uint32_t>(in_turns <= most ? in_turns : std::min(kWanted, most));
}

/// The mean seconds of MATCHA's random rounds. All silos start a round together, so each round is
/// played alone.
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
    // The hub keeps all silos in step, so there is no warm-up.
    return steady_round(player.play_rounds(arcs, 4, star->hub), last_end);
  }
  const RoundLoad load = load_of(model, arcs);
  const RoundEnds ends = player.play_rounds(
      arcs, 4 * quarter_of_rounds(load.crossings / kLinksATransfer, formula.silos.size()));
  // Silos far from the bottleneck can run ahead for very long, so progress is measured at the last
  // silo. In a ring that no single link holds back, all silos set the pace together, and their mean
  // is steadier.
  const double together = steady_round(ends, mean_end);
  const bool is_free_ring = arcs.size() == model.size() && together > load.busiest;
  return is_free_ring ? together : steady_round(ends, last_end);
}

}  // namespace astra::search::overlay
