#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace astra::backends {

/// The links from `2 * first` to just before `2 * end`.
struct LinkPairs {
  std::size_t first = 0;
  std::size_t end = 0;
};

/// A number for each link of a dense part. Its arithmetic goes two links at a time, which a 64-bit
/// processor does in one instruction, with the same result as one at a time.
class LinkRow {
 public:
  /// Makes it a row of zeros.
  void reset(std::size_t links) { pairs_.assign((links + 1) / 2, Pair{}); }

  [[nodiscard]] double operator[](std::size_t link) const { return pairs_[link / 2][link % 2]; }
  void set(std::size_t link, double value) { pairs_[link / 2][link % 2] = value; }

  void copy(const LinkRow& row, LinkPairs span) {
    for (std::size_t pair = span.first; pair < span.end; ++pair) pairs_[pair] = row.pairs_[pair];
  }
  /// Adds `factor * row`.
  void add(double factor, const LinkRow& row, LinkPairs span) {
    Pair* const sums = pairs_.data();
    const Pair* const terms = row.pairs_.data();
    for (std::size_t pair = span.first; pair < span.end; ++pair) sums[pair] += factor * terms[pair];
  }
  /// Becomes the running sums of `steps`, which is by link, and is left zero up to the span's end.
  void take_running_sums(double* steps, LinkPairs span) {
    double sum = 0;
    for (std::size_t pair = span.first; pair < span.end; ++pair) {
      double* const step = steps + (2 * pair);
      const double first = sum + step[0];
      sum += step[0] + step[1];
      pairs_[pair] = Pair{first, sum};
      step[0] = step[1] = 0;
    }
    steps[2 * span.end] = 0;
  }

  /// The first link from `link` on where it is below `factor * row`, or else the span's end.
  [[nodiscard]] std::size_t next_below(double factor, const LinkRow& row, std::size_t link,
                                       LinkPairs span) const {
    const Pair* const values = pairs_.data();
    const Pair* const bounds = row.pairs_.data();
    for (std::size_t pair = link / 2; pair < span.end; ++pair) {
      const auto is_below = values[pair] < factor * bounds[pair];
      if ((is_below[0] | is_below[1]) == 0) continue;
      if (is_below[0] != 0 && 2 * pair >= link) return 2 * pair;
      if (is_below[1] != 0) return (2 * pair) + 1;
    }
    return 2 * span.end;
  }

  /// One round of progressive filling: flows of these `weights` stop rising at `rate`. Gives false
  /// only if every link then has room for those that still rise to reach `next_rate`.
  friend bool freeze(const LinkRow& weights, double rate, LinkRow& room, LinkRow& rising,
                     double next_rate, LinkPairs span) {
    const Pair* const frozen = weights.pairs_.data();
    Pair* const rooms = room.pairs_.data();
    Pair* const risings = rising.pairs_.data();
    Bits signs{};
    for (std::size_t pair = span.first; pair < span.end; ++pair) {
      const Pair weight = frozen[pair];
      const Pair room_left = rooms[pair] - (rate * weight);
      const Pair still_rising = risings[pair] - weight;
      rooms[pair] = room_left;
      risings[pair] = still_rising;
      signs |= std::bit_cast<Bits>(room_left - (next_rate * still_rising));
    }
    return (signs[0] | signs[1]) < 0;
  }

 private:
  using Pair = double __attribute__((vector_size(16)));
  using Bits = std::int64_t __attribute__((vector_size(16)));

  std::vector<Pair> pairs_;
};

}  // namespace astra::backends
