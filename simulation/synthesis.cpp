#include "simulation/synthesis.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include <fmt/core.h>

#include "collectives/synthesis/cut_bound.hpp"
#include "simulation/collective_timing.hpp"
#include "simulation/cost/synthesizer.hpp"

namespace astra::simulation::synthesis {

using collectives::Pattern;
using collectives::synthesis::ChunkSchedule;
using collectives::synthesis::LinkChart;
using collectives::synthesis::Request;
using collectives::synthesis::TreePlay;

namespace {

/// Beyond these, simulating takes many times as long as synthesising.
constexpr std::uint32_t kMostMembersCompared = 128;
constexpr std::size_t kMostMovesCompared = 1'000'000;
/// On a larger network, trees keep to the part that the group's own routes cross.
constexpr std::size_t kMostLinksForTrees = 20'000;
/// A bound is rounded down, so that a schedule which meets it is not below it.
constexpr double kBelowExact = 1 - 1e-12;

/// Takes the failed NPUs out of the network and the group. Returns the group in the new numbers.
std::vector<NpuId> drop_failed(Settings& settings, std::vector<NpuId> failed,
                               std::vector<NpuId>& npus) {
  if (failed.empty()) return npus;
  std::ranges::sort(failed);
  failed.erase(std::unique(failed.begin(), failed.end()), failed.end());
  settings.cluster.network = collectives::synthesis::without_npus(settings.cluster.network, failed);
  std::erase_if(npus, [&](NpuId npu) { return std::ranges::binary_search(failed, npu); });
  if (npus.size() < 2) {
    throw InputError{{"--fail-npu"}, "fewer than two NPUs are left", "let more of them work"};
  }
  std::vector<NpuId> renumbered(npus.size());
  std::ranges::transform(npus, renumbered.begin(), [&](NpuId npu) {
    const auto below = std::ranges::lower_bound(failed, npu) - failed.begin();
    return NpuId{index_of(npu) - static_cast<std::uint32_t>(below)};
  });
  return renumbered;
}

/// Simulates the collective outside NCCL, with one built-in algorithm or with `chunk_schedule`.
Timed simulate_alone(Settings settings, const Answer& answer, Pattern pattern,
                     std::span<const NpuId> npus, const ChunkSchedule* chunk_schedule = nullptr) {
  settings.cluster.collectives.schedule_files.clear();
  settings.cluster.collectives.kinds.fill({.algorithms = {{pattern}}});
  const CollectiveTiming row = time_collective(settings, answer.made.collective.kind,
                                               {&answer.size, 1}, npus, chunk_schedule)
                                   .rows.front();
  return {row.use.algorithm, row.time};
}

Comparison compare(const Settings& settings, const Answer& answer, const std::vector<NpuId>& npus,
                   const OnProgress& progress) {
  const collectives::synthesis::Task& task = answer.made.solution.timetable.task;
  const ChunkSchedule chunk_schedule{answer.made.collective, collectives::synthesis::kTimetableName,
                                     task.chunks_each};
  const Time time =
      simulate_alone(settings, answer, Pattern::automatic, npus, &chunk_schedule).time;
  Comparison comparison{.synthesized = time, .timetable = time};

  // A built-in broadcast starts at the group's first member.
  std::vector<NpuId> from_root = npus;
  std::ranges::rotate(from_root, from_root.begin() + task.root);
  constexpr std::array kRivals{Pattern::ring,      Pattern::one_way_ring,     Pattern::direct,
                               Pattern::automatic, Pattern::halving_doubling, Pattern::tree};
  std::vector<Timed> rivals;
  for (const Pattern pattern : kRivals) {
    if (pattern == Pattern::automatic ||
        collectives::suited_to(task.kind, {pattern}).pattern == pattern) {
      rivals.push_back(simulate_alone(settings, answer, pattern, from_root));
    }
    progress("comparisons", rivals.size(), kRivals.size());
  }
  comparison.ring = std::ranges::min({rivals[0], rivals[1]}, {}, &Timed::time);
  comparison.direct = rivals[2];
  comparison.best = std::ranges::min(rivals, {}, &Timed::time);
  return comparison;
}

void raise_bound(Answer& answer, const collectives::synthesis::RateBound& bound) {
  const Time time = from_seconds(bound.time * static_cast<double>(answer.size.count) * kBelowExact);
  if (time > answer.network_bound.time + Time{1}) answer.network_bound = {time, bound.reason};
}

/// Raises the bound to that of the tightest cut. Returns the cut's seconds for a byte.
double add_cut_bounds(Answer& answer, const LinkChart& chart, const Request& request,
                      std::vector<NpuId> npus) {
  collectives::synthesis::RateBound cut;
  if (!chart.map.has_shared_uplink) {
    std::vector<std::uint32_t> vertices(npus.size());
    std::ranges::transform(npus, vertices.begin(), [](NpuId npu) { return index_of(npu); });
    cut = collectives::synthesis::cut_bound(chart.rates(), request.kind, vertices, request.root,
                                            request.search.effort);
    raise_bound(answer, cut);
  }
  std::ranges::rotate(npus, npus.begin() + request.root);
  const Time sending = injection_bound(chart.topology, request.kind, request.size, npus);
  if (sending > answer.network_bound.time + 1ns)
    answer.network_bound = {sending, "the links out of the NPUs"};
  return cut.time;
}

std::string_view what_prices_prove(CollectiveKind kind) {
  if (kind == CollectiveKind::all_to_all) return "the multi-commodity flow";
  return kind == CollectiveKind::all_reduce ? "the links between sets of NPUs"
                                            : "the best packing of trees";
}

/// The packing also proves a bound, which for an all-reduce or an all-to-all can pass the cut's.
void add_trees(Answer& answer, const Settings& settings, const LinkChart& chart,
               const Question& question, const std::vector<NpuId>& npus, double cut) {
  const Request& request = question.request;
  const Effort effort = request.search.effort;
  const bool wants_trees =
      question.needs_trees || (request.chunks_each == 0 && request.degree == 0);
  const bool wants_bound =
      effort != Effort::fast && npus.size() <= kMostMembersCompared &&
      (request.kind == CollectiveKind::all_reduce || request.kind == CollectiveKind::all_to_all);
  if (npus.size() > collectives::synthesis::kMostMembersInTrees || !(wants_trees || wants_bound))
    return;

  const TreePlay play = tree_play_of(settings);
  const collectives::synthesis::Freedom freedom{
      .pins = play == TreePlay::on_any_paths,
      .whole_network = chart.map.arcs.size() <= kMostLinksForTrees};
  const collectives::synthesis::PosedProblem posed =
      collectives::synthesis::pose(chart, request.kind, request.root, {&npus, 1}, freedom);
  const collectives::synthesis::TreePacking packing =
      collectives::synthesis::pack_forest(posed.problem, cut, effort);
  if (freedom.whole_network) raise_bound(answer, {packing.bound, what_prices_prove(request.kind)});
  if (!wants_trees) return;

  collectives::synthesis::Forest forest =
      collectives::synthesis::forest_of(packing, 0, posed.links, chart.topology, npus);
  if (const auto fault = collectives::synthesis::fault_of(forest)) {
    throw std::logic_error{"synthesised trees are wrong: " + *fault};
  }
  const ChunkSchedule streams = collectives::synthesis::streamed(
      forest, collectives::synthesis::kTreesName, chart.topology, npus);
  const ChunkSchedule chunk_schedule =
      play == TreePlay::in_chunks
          ? collectives::synthesis::chunked(forest, collectives::synthesis::kTreesName)
          : streams;
  answer.trees = {
      .forest = std::move(forest),
      .depth = streams.trees->depth(),
      .time = simulate_alone(settings, answer, Pattern::automatic, npus, &chunk_schedule).time};
}

/// A timetable that was not simulated competes with its time in the link model, at the `efficiency`
/// that the trees' simulated time has paid.
void choose_answer(Answer& answer, const Question& question, double efficiency) {
  if (!answer.trees) return;
  const Time timetable = answer.comparison ? answer.comparison->timetable
                                           : scaled(answer.made.solution.time, 1 / efficiency);
  answer.is_trees = question.needs_trees == question.needs_timetable
                        ? answer.trees->time < timetable
                        : question.needs_trees;
  if (answer.is_trees && answer.comparison) answer.comparison->synthesized = answer.trees->time;
  const double gain = 1 - (to_seconds(std::min(timetable, answer.trees->time)) /
                           to_seconds(answer.is_trees ? answer.trees->time : timetable));
  if (gain <= 0.01) return;
  answer.warnings.add(WarningCode::simplified,
                      fmt::format("the {} {:.1f}% less time than what is written; add --output {}",
                                  answer.is_trees ? "timetable takes" : "trees take", 100 * gain,
                                  answer.is_trees ? "schedule.csv" : "schedule.trees"));
}

}  // namespace

Answer synthesize_on(Settings settings, Question question) {
  auto topology = topologies::build_topology(settings.cluster.network, settings.seed);
  Answer answer{.npus = collective_members(settings, *topology, question.npus),
                .warnings = settings.warnings};
  const std::vector<NpuId> npus = drop_failed(settings, question.failed, answer.npus);
  if (!question.failed.empty())
    topology = topologies::build_topology(settings.cluster.network, settings.seed);
  if (npus.size() > collectives::synthesis::kMaxMembers) {
    throw InputError{{},
                     fmt::format("the group has {} NPUs, and the limit for synthesis is {}",
                                 format_count(std::ssize(npus)),
                                 format_count(collectives::synthesis::kMaxMembers)),
                     "give fewer with --npus or --ranks"};
  }

  if (question.needs_trees && npus.size() > collectives::synthesis::kMostMembersInTrees) {
    throw InputError{
        {"--output"},
        fmt::format("the group has {} NPUs, and trees are made for at most {}",
                    format_count(std::ssize(npus)), collectives::synthesis::kMostMembersInTrees),
        "write the timetable, as .csv, .xml or .et"};
  }

  Request& request = question.request;
  if (question.root) {
    const auto root = std::ranges::find(answer.npus, *question.root);
    if (root == answer.npus.end()) {
      throw InputError{{"--root"},
                       fmt::format("NPU {} is not in the group", index_of(*question.root)),
                       "name an NPU that takes part"};
    }
    request.root = static_cast<std::uint32_t>(root - answer.npus.begin());
  }
  if (question.chunk) {
    request.size =
        *question.chunk *
        collectives::synthesis::Task{request.kind, size32(npus), request.chunks_each}.blocks();
  }
  answer.size = request.size;

  const LinkChart chart{*topology};
  const collectives::synthesis::Sockets sockets{chart};
  const collectives::synthesis::Peers peers{sockets, npus};
  if (request.degree > 0 && peers.full_degree() == 0) {
    answer.warnings.add(WarningCode::ignored,
                        "--unwind changes nothing: links join these NPUs directly");
  }
  answer.made = collectives::synthesis::synthesize(peers, request);
  const double cut = add_cut_bounds(answer, chart, request, npus);
  add_trees(answer, settings, chart, question, npus, cut);
  const bool is_quick = npus.size() <= kMostMembersCompared &&
                        answer.made.solution.timetable.moves.size() <= kMostMovesCompared;
  if (question.compare.value_or(is_quick)) {
    answer.comparison = compare(settings, answer, npus, request.search.progress);
  }
  const double efficiency = settings.cluster.npu.library.efficiency;
  choose_answer(answer, question, efficiency);
  answer.topology = topology;
  answer.lower_bound = question.chunk ? answer.made.solution.bound : answer.network_bound;
  if (efficiency < 1) {
    answer.network_bound.time = scaled(answer.network_bound.time, kBelowExact / efficiency);
  }
  return answer;
}

}  // namespace astra::simulation::synthesis
