#include "simulation/synthesis.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "collectives/synthesis/cut_bound.hpp"
#include "collectives/synthesis/library.hpp"
#include "simulation/collective_timing.hpp"

namespace astra::synthesis {
namespace {

/// Beyond these, simulating takes many times as long as synthesising.
constexpr std::uint32_t kMostMembersCompared = 128;
constexpr std::size_t kMostMovesCompared = 1'000'000;

/// Takes the failed NPUs out of the network and the group. Returns the group in the new numbers.
std::vector<NpuId> drop_failed(Settings& settings, std::vector<NpuId> failed,
                               std::vector<NpuId>& npus) {
  if (failed.empty()) return npus;
  std::ranges::sort(failed);
  failed.erase(std::unique(failed.begin(), failed.end()), failed.end());
  settings.cluster.network = without_npus(settings.cluster.network, failed);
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

Comparison compare(Settings settings, const Answer& answer, const std::vector<NpuId>& npus,
                   const OnProgress& progress) {
  const Task& task = answer.made.solution.timetable.task;
  settings.cluster.collectives.schedule_files.clear();
  const auto simulate = [&](Pattern pattern, std::span<const NpuId> group, const Script* script) {
    settings.cluster.collectives.kinds.fill({.algorithms = {{pattern}}});
    const CollectiveTiming row =
        time_collective(settings, task.kind, {&answer.size, 1}, group, script).rows.front();
    return Timed{row.use.algorithm, row.time};
  };
  const Script script{answer.made.collective, "synthesized", task.chunks_each};
  Comparison comparison{simulate(Pattern::automatic, npus, &script).time};

  // There, a broadcast starts at the group's first member.
  std::vector<NpuId> from_root = npus;
  std::ranges::rotate(from_root, from_root.begin() + task.root);
  constexpr std::array kRivals{Pattern::ring,      Pattern::one_way_ring,     Pattern::direct,
                               Pattern::automatic, Pattern::halving_doubling, Pattern::tree};
  std::vector<Timed> rivals;
  for (const Pattern pattern : kRivals) {
    if (pattern == Pattern::automatic || suited_to(task.kind, {pattern}).pattern == pattern) {
      rivals.push_back(simulate(pattern, from_root, nullptr));
    }
    progress("comparisons", rivals.size(), kRivals.size());
  }
  comparison.ring = std::ranges::min({rivals[0], rivals[1]}, {}, &Timed::time);
  comparison.direct = rivals[2];
  comparison.best = std::ranges::min(rivals, {}, &Timed::time);
  return comparison;
}

/// A simulation hides latency that the link model pays for each chunk, and may so beat its bound.
Bound bound_for_given_chunks(const Answer& answer) {
  Bound bound = answer.made.solution.bound;
  if (const auto& comparison = answer.comparison) {
    const Time fastest = std::min(comparison->synthesized, comparison->best.time);
    if (fastest < bound.time)
      bound = {fastest, "the link model, lowered to the fastest simulation"};
  }
  return bound;
}

}  // namespace

Answer synthesize_on(Settings settings, Question question) {
  auto topology = build_topology(settings.cluster.network, settings.seed);
  Answer answer{.npus = collective_members(settings, *topology, question.npus),
                .warnings = settings.warnings};
  const std::vector<NpuId> npus = drop_failed(settings, question.failed, answer.npus);
  if (!question.failed.empty()) topology = build_topology(settings.cluster.network, settings.seed);
  if (npus.size() > kMaxMembers) {
    throw InputError{{},
                     fmt::format("the group has {} NPUs, and the limit for synthesis is {}",
                                 format_count(std::ssize(npus)), format_count(kMaxMembers)),
                     "give fewer with --npus or --ranks"};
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
    request.size = *question.chunk * Task{request.kind, size32(npus), request.chunks_each}.blocks();
  }
  answer.size = request.size;

  const Sockets sockets{*topology};
  const Peers peers{sockets, npus};
  if (request.degree > 0 && peers.full_degree() == 0) {
    answer.warnings.add(WarningCode::ignored,
                        "--unwind changes nothing: links join these NPUs directly");
  }
  answer.made = synthesize(peers, request);
  std::vector<NpuId> from_root = npus;
  std::ranges::rotate(from_root, from_root.begin() + request.root);
  answer.network_bound = cut_bound(settings.cluster.network, request.kind, request.size, from_root);
  if (const Time sending = injection_bound(*topology, request.kind, request.size, from_root);
      sending > answer.network_bound.time) {
    answer.network_bound = {sending, "the links out of the NPUs"};
  }
  const bool is_quick = npus.size() <= kMostMembersCompared &&
                        answer.made.solution.timetable.moves.size() <= kMostMovesCompared;
  if (question.compare.value_or(is_quick)) {
    answer.comparison = compare(std::move(settings), answer, npus, request.search.progress);
  }
  answer.lower_bound =
      request.chunks_each > 0 ? bound_for_given_chunks(answer) : answer.network_bound;
  return answer;
}

}  // namespace astra::synthesis
