#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "search/bandwidth/problem/formula.hpp"

// A training loop: which parts of the work follow each other, and which run at the same time.

namespace astra::search::bandwidth {

/// The parts of one kind of workload, which a loop may name.
struct Vocabulary {
  struct Part {
    std::string_view symbol;
    std::string_view meaning;
  };
  std::span<const Part> parts;
  /// The loop that "overlap" means. "no_overlap" is the sum of all parts.
  std::string_view overlap;
};

/// The compute and the traffic of one part.
struct Amount {
  double compute = 0;  ///< In ns.
  /// Transfers that run in turn, each as its bytes by dimension.
  std::vector<std::vector<double>> transfers;
};

/// An expression of --loop: one part, or a sum or a maximum of terms, times a factor.
struct Loop {
  enum class Kind : std::uint8_t { part, sum, maximum };

  Kind kind = Kind::part;
  double factor = 1;  ///< Above zero.
  std::size_t part = 0;
  std::vector<Loop> terms;

  [[nodiscard]] bool names(std::size_t wanted) const;
  /// The loop's time, given each part's amounts. Its maxima are added to `formula`.
  [[nodiscard]] Sum time(std::span<const Amount> amounts, Formula& formula) const;
};

/// Parses "no_overlap", "overlap", or sums, maxima and multiples of the vocabulary's symbols.
[[nodiscard]] Loop parse_loop(std::string_view text, const Vocabulary& vocabulary);

}  // namespace astra::search::bandwidth
