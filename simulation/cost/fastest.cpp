#include "simulation/cost/fastest.hpp"

#include <algorithm>
#include <optional>
#include <utility>

namespace astra::simulation {

using collectives::Algorithm;
using collectives::Arrangement;
using collectives::Choice;
using collectives::CollectiveRequest;
using collectives::Decision;
using collectives::Pattern;
using collectives::Schedule;
using collectives::ScheduleBuilder;
using collectives::Source;

namespace {

/// A later algorithm must take less than this share of the time to win, so that rounding does not
/// decide.
constexpr double kClearlyFaster = 0.999;
/// More chunks or segments cost more to run and to simulate, so they must take less than this
/// share.
constexpr double kWorthMorePieces = 0.99;

/// A pipeline's first few segments may all share a link, and gain nothing until there are more.
constexpr int kSegmentPatience = 3;

/// The algorithms that each side may take.
using SideOptions = std::vector<std::vector<Algorithm>>;

/// The best of `make(count)` for a count from 1 to `most`. The time falls and then rises with the
/// count, so it doubles until `patience` doublings in a row gain too little, and then looks
/// between.
auto at_best_count(std::uint32_t most, int patience, const auto& make, const auto& seconds) {
  auto best = make(1U);
  if (most < 2) return best;
  std::uint32_t best_count = 1;
  double least = seconds(best);
  bool overshot = false;
  const auto gains = [&](std::uint32_t count, double margin) {
    auto other = make(count);
    const double time = seconds(other);
    overshot = time > least;
    if (time >= margin * least) return false;
    best = std::move(other);
    best_count = count;
    least = time;
    return true;
  };
  int stalls = 0;
  for (std::uint32_t count = 2; count <= most && stalls < patience; count *= 2) {
    stalls = gains(count, kWorthMorePieces) ? 0 : stalls + 1;
  }
  if (const std::uint32_t middle = best_count; overshot && middle > 1) {
    if (middle == 2 || !gains(middle / 4 * 3, 1)) gains(middle / 2 * 3, kWorthMorePieces);
  }
  return best;
}

/// The first and last rounds of a pipeline are all different, so a long one gets fewer segments.
std::uint32_t most_segments(std::uint32_t members, Pattern pattern) {
  return pattern == Pattern::tree ? 1024 : std::clamp(16'384 / members, 64U, 1024U);
}

/// Chooses among the schedules of one arrangement that have a phase for each side of its grid.
class PhaseSearch {
 public:
  PhaseSearch(ScheduleBuilder& builder, const CollectiveRequest& request, Arrangement arrangement,
              Trial& trial, std::uint32_t most_chunks)
      : builder_{builder},
        policy_{builder.policy()},
        request_{request},
        arrangement_{arrangement},
        trial_{trial},
        most_chunks_{most_chunks} {}

  /// The sets of options to search. In the first, each side is free to take its fastest algorithm.
  /// A tree and a two-way ring change the lanes of the other sides too, so the other sets are a
  /// tree on the last side, and each algorithm on all sides.
  [[nodiscard]] std::vector<SideOptions> option_sets() const {
    SideOptions all;
    for (std::uint32_t side = 0; side < sides(); ++side) {
      all.push_back(builder_.algorithms(request_.kind, arrangement_, trial_.layout(), side));
    }
    SideOptions mixed = all;
    for (std::vector<Algorithm>& options : mixed) {
      if (options.size() > 1) std::erase_if(options, [&](Algorithm one) { return is_tree(one); });
    }
    std::vector<SideOptions> sets{mixed};
    const auto add = [&](const SideOptions& set) {
      if (std::ranges::count(sets, set) == 0) sets.push_back(set);
    };
    if (is_tree(all.back().back())) {
      SideOptions with_tree = mixed;
      with_tree.back() = {all.back().back()};
      add(with_tree);
    }
    if (sides() == 1) return sets;
    for (const Algorithm algorithm : all.back()) {
      SideOptions uniform = mixed;
      for (std::uint32_t side = 0; side < sides(); ++side) {
        if (std::ranges::count(all[side], algorithm) > 0) uniform[side] = {algorithm};
      }
      add(uniform);
    }
    return sets;
  }

  /// Seconds that no choice among these options can beat. Chunks let the sides overlap, but save
  /// none of them any work. Themis moves work between them.
  [[nodiscard]] double least_seconds(const SideOptions& options) {
    double sum = 0;
    double most = 0;
    for (std::uint32_t side = 0; side < sides(); ++side) {
      double least = least_seconds(side, options[side].front(), request_.size);
      for (const Algorithm algorithm : options[side]) {
        least = std::min(least, least_seconds(side, algorithm, request_.size));
      }
      sum += least;
      most = std::max(most, least);
    }
    if (is_one_lane()) return sum;
    return balances() && sides() > 1 ? 0 : most;
  }

  [[nodiscard]] Decision best(const SideOptions& options) {
    const std::uint32_t given = policy_.chunks;
    if (is_one_lane())
      return with(options, 1, 1, collectives::sends_whole_buffer(request_.kind) ? given : 1);
    const bool trees = std::ranges::any_of(
        options, [&](const std::vector<Algorithm>& side) { return is_tree(side.front()); });
    // Two trees take a chunk each. They pipeline theirs, unless told how many run at once.
    const bool in_pairs = trees && (given == 0 || (given > 1 && policy_.active_chunks == 0));
    if (given > 0 && !in_pairs) return with(options, given, 1, 1);
    const std::uint32_t width = in_pairs ? 2 : 1;
    const bool can_overlap =
        sides() > 1 || policy_.active_chunks > 1 || policy_.alternate_directions;
    const std::uint32_t most = can_overlap ? (given > 0 ? given : most_chunks_) / width : 1;
    return at_best_count(
        most, balances() ? 2 : 1,
        [&](std::uint32_t count) {
          return with(options, count, width, (given + (count * width) - 1) / (count * width));
        },
        [&](const Decision& decision) {
          return to_seconds(trial_.time(builder_.schedule(request_, decision, trial_.layout())));
        });
  }

 private:
  [[nodiscard]] std::uint32_t sides() const { return size32(trial_.layout().axes); }
  [[nodiscard]] bool is_tree(Algorithm algorithm) const {
    return request_.kind == CollectiveKind::all_reduce && algorithm.pattern == Pattern::tree;
  }
  /// A broadcast or a reduce takes its chunks through one lane, as segments.
  [[nodiscard]] bool is_one_lane() const {
    return collectives::sends_whole_buffer(request_.kind) ||
           request_.kind == CollectiveKind::barrier;
  }
  [[nodiscard]] bool balances() const {
    return builder_.hierarchy() == collectives::Hierarchy::themis && !has_root(request_.kind);
  }

  /// What one side does for a buffer that is one chunk, or one for each of two trees.
  [[nodiscard]] Schedule side_alone(CollectiveKind kind, Bytes size, std::uint32_t side,
                                    const Choice::Side& choice) {
    const bool two_trees = kind == request_.kind && is_tree(choice.algorithm);
    const Decision decision{arrangement_,
                            nullptr,
                            {.sides = std::vector(sides(), choice), .chunks = two_trees ? 2U : 1U}};
    return collectives::only_side(
        builder_.schedule({kind, size, request_.root}, decision, trial_.layout()), side);
  }

  [[nodiscard]] double seconds(std::uint32_t side, const Choice::Side& choice, Bytes size) {
    return to_seconds(trial_.time(side_alone(request_.kind, size, side, choice)));
  }

  /// Segments save a pipeline neither its latency nor any bytes.
  [[nodiscard]] double least_seconds(std::uint32_t side, Algorithm algorithm, Bytes size) {
    if (!collectives::pipelines(request_.kind, algorithm.pattern))
      return seconds(side, {algorithm}, size);
    return std::max(seconds(side, {algorithm}, 0_B),
                    trial_.busiest_link(side_alone(request_.kind, size, side, {algorithm})));
  }

  /// The fastest algorithm for one side. If `segments` is 0, their number is chosen too.
  [[nodiscard]] Choice::Side best_side(std::uint32_t side, std::span<const Algorithm> options,
                                       Bytes size, std::uint32_t segments) {
    const auto time_of = [&](const Choice::Side& choice) { return seconds(side, choice, size); };
    std::optional<Choice::Side> best;
    for (const Algorithm algorithm : options) {
      if (best && least_seconds(side, algorithm, size) >= kClearlyFaster * time_of(*best)) continue;
      Choice::Side choice{algorithm};
      if (collectives::pipelines(request_.kind, algorithm.pattern)) {
        const std::uint32_t most =
            most_segments(trial_.layout().grid.sides[side], algorithm.pattern);
        const auto make = [&](std::uint32_t count) { return Choice::Side{algorithm, count}; };
        choice =
            segments > 0 ? make(segments) : at_best_count(most, kSegmentPatience, make, time_of);
      }
      if (!best || time_of(choice) < kClearlyFaster * time_of(*best)) best = choice;
    }
    if (balances()) best->bandwidth = gathering_rate(side, best->algorithm);
    return *best;
  }

  /// The bytes a second at which a member takes in an all-gather along one side.
  [[nodiscard]] double gathering_rate(std::uint32_t side, Algorithm algorithm) {
    const collectives::Grid& grid = trial_.layout().grid;
    const Schedule gather =
        side_alone(CollectiveKind::all_gather, 1_KiB * grid.members(), side, {algorithm});
    const double members = grid.sides[side];
    const auto buffer =
        static_cast<double>(gather.phases.front().size.count * std::ssize(gather.lanes));
    return buffer * (members - 1) / members / trial_.busiest_link(gather);
  }

  /// The best decision with `count` times `width` chunks, of which `width` go through a side
  /// together.
  [[nodiscard]] Decision with(const SideOptions& options, std::uint32_t count, std::uint32_t width,
                              std::uint32_t segments) {
    Decision decision{arrangement_, nullptr, {.chunks = count * width}};
    for (std::uint32_t side = 0; side < sides(); ++side) {
      decision.choice.sides.push_back(
          best_side(side, options[side], share_of(request_.size, 1, count), segments));
    }
    return decision;
  }

  ScheduleBuilder& builder_;
  const collectives::CollectivePolicy& policy_;
  const CollectiveRequest& request_;
  Arrangement arrangement_;
  Trial& trial_;
  std::uint32_t most_chunks_;
};

/// Keeps the fastest of the decisions that it is offered.
class Contest {
 public:
  Contest(ScheduleBuilder& builder, const CollectiveRequest& request, const TrialFor& trial_for)
      : builder_{builder}, request_{request}, trial_for_{trial_for} {}

  void offer_phases(Arrangement arrangement, std::uint32_t most_chunks) {
    PhaseSearch search{builder_, request_, arrangement, trial_for_(arrangement), most_chunks};
    for (const SideOptions& options : search.option_sets()) {
      if (!best_ || may_win(search.least_seconds(options))) offer(search.best(options));
    }
  }

  void offer_nic_rings() {
    const CollectiveKind kind = request_.kind;
    if (!builder_.leaves_nics_idle(kind, trial_for_(Arrangement::hierarchical).layout())) return;
    const auto make = [](std::uint32_t segments) {
      return Decision{.arrangement = Arrangement::nic_rings,
                      .choice = {.sides = {{.segments = segments}}},
                      .source = Source::nic_rings};
    };
    Trial& trial = trial_for_(Arrangement::nic_rings);
    const Schedule empty = builder_.schedule({kind, 0_B, request_.root}, make(1), trial.layout());
    if (!may_win(to_seconds(trial.time(empty)))) return;
    const std::uint32_t members = trial.layout().grid.members();
    offer(at_best_count(has_root(kind) ? most_segments(members, Pattern::one_way_ring) : 1,
                        kSegmentPatience, make,
                        [&](const Decision& decision) { return seconds(decision); }));
  }

  [[nodiscard]] Decision winner() && { return std::move(*best_); }

 private:
  [[nodiscard]] double seconds(const Decision& decision) {
    Trial& trial = trial_for_(decision.arrangement);
    return to_seconds(trial.time(builder_.schedule(request_, decision, trial.layout())));
  }
  [[nodiscard]] bool may_win(double least) { return least < kClearlyFaster * seconds(*best_); }
  void offer(Decision decision) {
    if (!best_ || may_win(seconds(decision))) best_ = std::move(decision);
  }

  ScheduleBuilder& builder_;
  const CollectiveRequest& request_;
  const TrialFor& trial_for_;
  std::optional<Decision> best_;
};

}  // namespace

Decision fastest(ScheduleBuilder& builder, const CollectiveRequest& request,
                 std::span<const Decision> candidates, const TrialFor& trial_for,
                 std::uint32_t most_chunks) {
  Contest contest{builder, request, trial_for};
  for (const Decision& candidate : candidates) {
    if (candidate.source == Source::nic_rings) contest.offer_nic_rings();
    if (candidate.source == Source::patterns)
      contest.offer_phases(candidate.arrangement, most_chunks);
  }
  return std::move(contest).winner();
}

}  // namespace astra::simulation
