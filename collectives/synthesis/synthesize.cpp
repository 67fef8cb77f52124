#include "collectives/synthesis/synthesize.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <stdexcept>

#include <fmt/core.h>

#include "astra_core/limits.hpp"

namespace astra::collectives::synthesis {
namespace {

constexpr std::uint32_t kMostChosenChunks = 64;
constexpr std::uint32_t kMostChosenDegree = 64;
constexpr std::int64_t kMostUnwoundLinks = 1 << 21;
/// Twice the chunks must be this much faster to win: they cost more to run and to simulate.
constexpr double kGainForDoubling = 0.01;

/// One way to cut the buffer and to unwind the switches.
struct Cutting {
  Task task;
  Bytes chunk;
  std::uint32_t degree = 0;
  std::shared_ptr<const std::vector<PeerLink>> links;
  double moves = 0;
  double least_cost = 0;

  [[nodiscard]] LinkModel model() const { return timed(task.members, *links, chunk); }
  [[nodiscard]] double cost(Time time) const {
    return to_seconds(time) * (1 + (kGainForDoubling * std::log2(task.chunks_each)));
  }
};

std::vector<std::uint32_t> degrees_to_try(const Peers& peers, const Request& request) {
  const std::uint32_t full = peers.full_degree();
  if (request.degree > 0 || full == 0) return {std::min(request.degree, full)};
  // A switch takes a chunk of an all-to-all to its receiver as cheaply as to anyone else.
  if (request.kind == CollectiveKind::all_to_all) return {full};
  std::vector<std::uint32_t> degrees;
  for (std::uint32_t degree = 1; degree <= std::min(full, kMostChosenDegree); ++degree) {
    // One less than a power of two is all the others on a switch of the usual sizes.
    if (std::has_single_bit(degree) || std::has_single_bit(degree + 1) || degree == full) {
      degrees.push_back(degree);
    }
  }
  return degrees;
}

/// 1, 2, 3, 4, 6, 8, 12 and so on: a member with 3 or 6 links wants a multiple of that.
std::vector<std::uint32_t> chunk_counts_to_try(const Request& request) {
  if (request.chunks_each > 0) return {request.chunks_each};
  const std::uint32_t most =
      request.kind == CollectiveKind::broadcast ? kMaxChunks / 4 : kMostChosenChunks;
  std::vector<std::uint32_t> counts{1};
  for (std::uint32_t count = 2; count <= most; count *= 2) {
    counts.push_back(count);
    if (count < most) counts.push_back(count + (count / 2));
  }
  return counts;
}

void refuse_too_many(const Request& request, std::uint32_t members, double count,
                     std::int64_t limit, std::string_view what, std::string_view hint) {
  if (count <= static_cast<double>(limit)) return;
  throw InputError{{},
                   fmt::format("this {} among {} NPUs takes {} {}, and the limit is {}",
                               name_of(request.kind, kKinds), format_count(members),
                               format_count(std::llround(count)), what, format_count(limit)),
                   hint};
}

/// The first is the simplest. More chunks are offered only up to `most_moves`.
std::vector<Cutting> cuttings(const Peers& peers, const Request& request, double most_moves) {
  const std::uint32_t members = peers.members();
  const std::vector<std::uint32_t> counts = chunk_counts_to_try(request);
  std::vector<Cutting> all;
  for (const std::uint32_t degree : degrees_to_try(peers, request)) {
    refuse_too_many(request, members, static_cast<double>(degree) * members, kMostUnwoundLinks,
                    "unwound links", "give a lower --unwind, or use fewer NPUs");
    const auto links = std::make_shared<const std::vector<PeerLink>>(peers.unwind(degree));
    for (const std::uint32_t count : counts) {
      Cutting cutting{.task = {.kind = request.kind,
                               .members = members,
                               .chunks_each = count,
                               .root = request.root},
                      .degree = degree,
                      .links = links};
      cutting.chunk = std::max(share_of(request.size, 1, cutting.task.blocks()), 1_B);
      const LinkModel model = cutting.model();
      cutting.moves = expected_moves(model, cutting.task);
      if (count > counts.front() && cutting.moves > most_moves) break;
      refuse_too_many(request, members, cutting.moves, kMaxMoves, "transfers",
                      "use fewer chunks or fewer NPUs");
      const bool scatters = request.kind == CollectiveKind::reduce_scatter;
      cutting.least_cost =
          cutting.cost(quick_bound(scatters ? model.reversed() : model, cutting.task).time);
      all.push_back(std::move(cutting));
    }
  }
  return all;
}

/// Makes one pass with each cutting whose bound leaves it a chance, the lowest bound first.
Cutting choose(const Peers& peers, const Request& request) {
  double budget = std::max(budget_of(request.search.effort), budget_of(Effort::normal) / 8);
  std::vector<Cutting> all = cuttings(peers, request, budget / 8);
  if (all.size() == 1) return all.front();
  Cutting best = all.front();
  double least = INFINITY;
  std::ranges::stable_sort(all, {}, &Cutting::least_cost);
  if (all.front().moves > budget) return all.front();
  for (const Cutting& cutting : all) {
    if (cutting.least_cost >= least || (budget < cutting.moves && least < INFINITY)) continue;
    const Solution trial = first_pass(cutting.model(), cutting.task, request.search.seed);
    budget -= cutting.moves * trial.passes;
    const double cost = cutting.cost(trial.time);
    if (cost >= least || (request.accepts && !request.accepts(trial.timetable))) continue;
    least = cost;
    best = cutting;
  }
  return best;
}

}  // namespace

Synthesized synthesize(const Peers& peers, const Request& request) {
  const Cutting cutting = choose(peers, request);
  Synthesized made{.solution = solve(cutting.model(), cutting.task, request.search),
                   .chunk = cutting.chunk,
                   .degree = cutting.degree};
  made.collective = to_explicit(made.solution.timetable);
  if (const auto fault = made.collective.fault()) {
    throw std::logic_error{"a synthesised schedule is wrong: " + *fault};
  }
  if (made.solution.time < made.solution.bound.time) {
    throw std::logic_error{"a synthesised schedule beats its lower bound"};
  }
  return made;
}

}  // namespace astra::collectives::synthesis
