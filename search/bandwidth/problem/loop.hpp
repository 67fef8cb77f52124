#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "search/bandwidth/problem/formula.hpp"

// A training loop: which parts of the work follow each other, and which run at the same time.

namespace astra::search::bandwidth {

/// The parts that one kind of workload has.
struct Vocabulary {
  struct Part {
    std::string_view symbol;
    std::string_view meaning;
  };
  std::span<const Part> parts;
  std::string_view overlap;  ///< The loop of that name. `no_overlap` is the sum of all parts.
};

/// What one part amounts to.
struct Amount {
  double compute = 0;                          ///< In ns.
  std::vector<std::vector<double>> transfers;  ///< One after another: bytes by dimension.
};

struct Loop {
  enum class Kind : std::uint8_t { part, sum, maximum };

  Kind kind = Kind::part;
  double factor = 1;  ///< Above zero.
  std::size_t part = 0;
  std::vector<Loop> terms;

  [[nodiscard]] bool names(std::size_t wanted) const;
  /// `amounts` are by part.
  [[nodiscard]] Sum time(std::span<const Amount> amounts, Formula& formula) const;
};

/// "no_overlap", "overlap", or sums, maxima and multiples of the vocabulary's symbols.
[[nodiscard]] Loop parse_loop(std::string_view text, const Vocabulary& vocabulary);

}  // namespace astra::search::bandwidth
