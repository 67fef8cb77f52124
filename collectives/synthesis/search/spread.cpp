#include "collectives/synthesis/search/spread.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <span>

#include "astra_core/engine/event_queue.hpp"
#include "collectives/synthesis/search/matching.hpp"

namespace astra::collectives::synthesis {
namespace {

/// How well each chunk is supplied, as each member sees it.
class Supply {
 public:
  Supply(std::uint32_t members, std::uint32_t chunks, const Tactic& tactic)
      : groups_{tactic.distances == nullptr ? 0 : (members + kGroup - 1) / kGroup},
        holders_(groups_ == 0 ? chunks : 0),
        nearness_(groups_ * members),
        scores_(groups_ * chunks) {
    for (std::uint32_t to = 0; groups_ > 0 && to < members; ++to) {
      for (std::uint32_t from = 0; from < members; ++from) {
        const auto distance = static_cast<double>(tactic.distances->between(from, to).count());
        // The floor keeps the sums clear of subnormal numbers, which are slow.
        const double exponent = std::min(distance / tactic.distances->mean() / tactic.reach, 80.0);
        nearness_[(from * groups_) + (to / kGroup)][to % kGroup] =
            std::exp(static_cast<float>(-exponent));
      }
    }
  }

  void add_holder(std::uint32_t chunk, std::uint32_t member) {
    if (groups_ == 0) ++holders_[chunk];
    for (std::size_t group = 0; group < groups_; ++group) {
      const Group more = nearness_[(member * groups_) + group];
      Group& scores = scores_[(chunk * groups_) + group];
      for (std::size_t at = 0; at < kGroup; ++at) scores[at] += more[at];
    }
  }

  [[nodiscard]] float score(std::uint32_t chunk, std::uint32_t member) const {
    return groups_ == 0 ? holders_[chunk]
                        : scores_[(chunk * groups_) + (member / kGroup)][member % kGroup];
  }

 private:
  /// Members whose scores one vector instruction updates.
  static constexpr std::uint32_t kGroup = 4;
  using Group = std::array<float, kGroup>;

  std::size_t groups_;
  std::vector<float> holders_;
  std::vector<Group> nearness_;  ///< By holder, then by member.
  std::vector<Group> scores_;    ///< By chunk, then by member.
};

/// A transfer's chunk is chosen when it ends, among those that its sender held when it began and
/// that its receiver still lacks. So nothing leaves too early, and nothing comes twice.
class Spreader {
 public:
  Spreader(const LinkModel& model, const Task& task, const Tactic& tactic, Random random)
      : model_{model},
        tactic_{tactic},
        chunks_{task.blocks()},
        words_{(chunks_ + 63) / 64},
        random_{random},
        supply_{model.members, chunks_, tactic},
        held_(words_ * model.members),
        logs_(model.members),
        idle_links_(model.out_of),
        feeds_(model.links.size()) {
    for (std::vector<Holding>& log : logs_) log.reserve(chunks_);
    for (std::uint32_t chunk = 0; chunk < chunks_; ++chunk) receive(task.owner(chunk), chunk);
  }

  std::vector<Move> run(const OnProgress& progress) && {
    const std::size_t total = std::size_t{chunks_} * (model_.members - 1);
    moves_.reserve(total);
    std::vector<Ending> due;
    for (std::size_t told = 0; moves_.size() < total;) {
      now_ = endings_.next_time();
      endings_.pop_instant(due);
      if (!std::ranges::is_sorted(due)) std::ranges::sort(due);
      for (auto first = due.begin(); first != due.end();) {
        const auto end = std::find_if(first, due.end(),
                                      [&](Ending other) { return other >> 32U != *first >> 32U; });
        serve(static_cast<std::uint32_t>(*first >> 32U), {first, end});
        first = end;
      }
      if (moves_.size() - told < kProgressStep) continue;
      told = moves_.size();
      progress("transfers", told, total);
    }
    sort_moves(moves_);
    return std::move(moves_);
  }

 private:
  static constexpr std::size_t kProgressStep = 65'536;

  /// A transfer that is under way, with its receiver in the upper 32 bits and its link in the
  /// lower.
  using Ending = std::uint64_t;

  struct Holding {
    Time since{};
    std::uint32_t chunk = 0;
  };
  /// What a link could bring. A chunk that came another way is dropped when it is next met.
  struct Feed {
    std::vector<std::uint32_t> chunks;
    std::uint32_t read = 0;  ///< How much of its sender's log has gone into `chunks`.
  };

  [[nodiscard]] bool holds(std::uint32_t member, std::uint32_t chunk) const {
    return ((held_[(member * words_) + (chunk / 64)] >> (chunk % 64)) & 1U) != 0;
  }

  void begin_transfer(std::uint32_t link, Time start) {
    const TimedLink& ends = model_.links[link];
    endings_.push(checked_sum(start, ends.duration), (Ending{ends.dst} << 32U) | link);
  }

  void receive(std::uint32_t member, std::uint32_t chunk) {
    held_[(member * words_) + (chunk / 64)] |= std::uint64_t{1} << (chunk % 64);
    logs_[member].push_back({now_, chunk});
    supply_.add_holder(chunk, member);
    std::erase_if(idle_links_[member], [&](std::uint32_t link) {
      if (holds(model_.links[link].dst, chunk)) return false;
      begin_transfer(link, now_);
      return true;
    });
  }

  void serve(std::uint32_t member, std::span<const Ending> endings) {
    if (logs_[member].size() == chunks_) return;
    const auto salt = static_cast<std::uint32_t>(random_.bits());
    matching_.clear();
    for (const Ending ending : endings) {
      // With an offer for each link, one goes without only if it has nothing else.
      offer(static_cast<std::uint32_t>(ending), std::max(tactic_.samples, size32(endings)), salt);
    }
    matching_.solve();
    for (std::uint32_t nth = 0; nth < endings.size(); ++nth) {
      const auto link = static_cast<std::uint32_t>(endings[nth]);
      const std::uint32_t chunk = matching_.chunk_of(nth);
      if (chunk == kNone) continue;
      moves_.push_back({now_ - model_.links[link].duration, chunk, link & 0x7fff'ffffU});
      receive(member, chunk);
      begin_transfer(link, now_);
    }
    for (std::uint32_t nth = 0; nth < endings.size(); ++nth) {
      if (matching_.chunk_of(nth) == kNone) start_later(static_cast<std::uint32_t>(endings[nth]));
    }
  }

  void offer(std::uint32_t link, std::uint32_t samples, std::uint32_t salt) {
    const auto [src, dst, duration] = model_.links[link];
    auto& [chunks, read] = feeds_[link];
    const std::vector<Holding>& log = logs_[src];
    for (; read < log.size() && log[read].since <= now_ - duration; ++read) {
      if (!holds(dst, log[read].chunk)) chunks.push_back(log[read].chunk);
    }
    matching_.add_link();
    // Scores by distance do best on a scattered sample, which costs a cache miss for each chunk. On
    // the large networks that go without them, a run from a random place does as well.
    const bool scatters = tactic_.distances != nullptr;
    if (!scatters && chunks.size() > samples) {
      const std::uint32_t first = random_.below(size32(chunks));
      for (std::uint32_t at = 0; at < samples && first + at < chunks.size(); ++at) {
        std::swap(chunks[at], chunks[first + at]);
      }
    }
    for (std::uint32_t taken = 0; taken < samples && taken < chunks.size();) {
      const bool draws = scatters && chunks.size() > samples;
      std::uint32_t& drawn = chunks[taken + (draws ? random_.below(size32(chunks) - taken) : 0)];
      if (holds(dst, drawn)) {
        drawn = chunks.back();
        chunks.pop_back();
      } else {
        matching_.offer(drawn, rank(drawn, dst, salt));
        std::swap(drawn, chunks[taken++]);
      }
    }
  }

  // The bits of positive floats sort as the numbers do. The tie is different for every chunk.
  [[nodiscard]] std::uint64_t rank(std::uint32_t chunk, std::uint32_t member,
                                   std::uint32_t salt) const {
    const std::uint32_t tie = (chunk ^ salt) * 0x9e37'79b1U;
    const float jitter = 1 + (tactic_.noise * 0x1p-32F * static_cast<float>(tie));
    const auto score = std::bit_cast<std::uint32_t>(supply_.score(chunk, member) * jitter);
    return (std::uint64_t{score} << 32U) | tie;
  }

  /// The link had nothing to bring, so its transfer began only when its sender got something.
  void start_later(std::uint32_t link) {
    const TimedLink& ends = model_.links[link];
    auto& [chunks, read] = feeds_[link];
    const std::vector<Holding>& log = logs_[ends.src];
    chunks.clear();
    while (read < log.size() && holds(ends.dst, log[read].chunk)) ++read;
    if (read < log.size()) {
      begin_transfer(link, log[read].since);
    } else {
      idle_links_[ends.src].push_back(link);
    }
  }

  const LinkModel& model_;
  const Tactic& tactic_;
  std::uint32_t chunks_;
  std::size_t words_;
  Random random_;
  Supply supply_;
  std::vector<std::uint64_t> held_;                     ///< A bit for each member and chunk.
  std::vector<std::vector<Holding>> logs_;              ///< By member, in order of arrival.
  std::vector<std::vector<std::uint32_t>> idle_links_;  ///< By sender.
  std::vector<Feed> feeds_;                             ///< By link.
  EventQueue<Ending> endings_;
  Matching matching_;
  Time now_{};
  std::vector<Move> moves_;
};

}  // namespace

std::vector<Move> spread(const LinkModel& model, const Task& task, const Tactic& tactic,
                         Random random, const OnProgress& progress) {
  return Spreader{model, task, tactic, random}.run(progress);
}

}  // namespace astra::collectives::synthesis
