#include "search/bandwidth/solver/simplex.hpp"

#include <algorithm>
#include <optional>
#include <stdexcept>
#include <utility>

namespace astra::bandwidth {
namespace {

using Wide = long double;

/// What the rounding of the input can leave of a zero, as in 0.1 + 0.2 - 0.3. Nothing smaller is a
/// pivot, or proves that a program has no solution or no bound.
constexpr Wide kInputNoise = 1e-12L;
/// The same for our own arithmetic, which is wider. Nothing smaller is worth a pivot.
constexpr Wide kOwnNoise = 1e-16L;
/// The largest pivots keep errors small, but can cycle. After so many, the lowest variable goes
/// first (Bland's rule), which cannot.
constexpr std::size_t kGreedyPivots = 2000;
constexpr std::size_t kMostPivots = 1'000'000;

double largest_of(std::span<const double> values) {
  double most = 0;
  for (const double value : values) most = std::max(most, std::abs(value));
  return most == 0 ? 1 : most;
}

/// Each line reads: its basic variable + entries . the other variables = its last entry. The last
/// line is the objective. Variables are numbered: first x, and then a slack for each row.
class Tableau {
 public:
  Tableau(std::span<const double> gains, std::span<const Row> rows)
      : width_{gains.size()}, rows_{rows}, basic_(rows.size()), others_(width_) {
    for (const Row& row : rows) add_line(row.factors, row.limit, 1);
    add_line(gains, 0, -1);
    std::iota(others_.begin(), others_.end(), std::size_t{0});
    std::iota(basic_.begin(), basic_.end(), width_);
  }

  Vertex solve() {
    if (!meet_equalities() || !meet_inequalities()) return {Vertex::Status::infeasible};
    return read(climb() ? Vertex::Status::optimal : Vertex::Status::unbounded);
  }

 private:
  void add_line(std::span<const double> factors, double limit, Wide sign) {
    const Wide scale = scales_.emplace_back(sign / largest_of(factors));
    std::vector<Wide>& line = lines_.emplace_back(width_ + 1);
    for (std::size_t at = 0; at < factors.size(); ++at) line[at] = factors[at] * scale;
    line.back() = limit * scale;
  }

  /// An equality's slack stays at zero once it has left the basis.
  [[nodiscard]] bool is_pinned(std::size_t variable) const {
    return variable >= width_ && rows_[variable - width_].equal;
  }

  /// The place of the free variable with the most `merit`, which must be above `least`.
  [[nodiscard]] std::optional<std::size_t> choose(std::span<const std::size_t> variables,
                                                  Wide least, const auto& merit) const {
    std::optional<std::size_t> found;
    for (std::size_t at = 0; at < variables.size(); ++at) {
      if (is_pinned(variables[at]) || !(merit(at) > least)) continue;
      if (!found || (pivots_ < kGreedyPivots ? merit(at) > merit(*found)
                                             : variables[at] < variables[*found])) {
        found = at;
      }
    }
    return found;
  }

  bool meet_equalities() {
    for (std::size_t line = 0; line < rows_.size(); ++line) {
      if (!rows_[line].equal) continue;
      const std::vector<Wide>& entries = lines_[line];
      const auto size = [&](std::size_t at) { return std::abs(entries[at]); };
      if (const auto column = choose(others_, kInputNoise, size)) {
        pivot(line, *column);
      } else if (std::abs(entries.back()) > kInputNoise) {
        return false;
      }
    }
    return true;
  }

  bool meet_inequalities() {
    while (const auto line =
               choose(basic_, kOwnNoise, [&](auto at) { return -lines_[at].back(); })) {
      std::vector<Wide>& entries = lines_[*line];
      if (const auto column = choose(others_, kInputNoise, [&](auto at) { return -entries[at]; })) {
        pivot(*line, *column);
      } else if (std::exchange(entries.back(), 0) < -kInputNoise) {
        return false;
      }
    }
    return true;
  }

  /// False if there is no top.
  bool climb() {
    std::vector<Wide>& losses = lines_.back();
    while (const auto column = choose(others_, kOwnNoise, [&](auto at) { return -losses[at]; })) {
      if (const auto line = first_to_run_out(*column)) {
        pivot(*line, *column);
      } else if (std::exchange(losses[*column], 0) < -kInputNoise) {
        return false;
      }
    }
    return true;
  }

  /// Of the lines that run out first but for noise, the one with the best pivot (Harris's test).
  [[nodiscard]] std::optional<std::size_t> first_to_run_out(std::size_t column) const {
    const auto room = [&](std::size_t line, Wide noise) {
      return (std::max(lines_[line].back(), Wide{0}) + noise) / lines_[line][column];
    };
    Wide reach = INFINITY;
    for (std::size_t line = 0; line < basic_.size(); ++line) {
      if (is_pinned(basic_[line]) || lines_[line][column] <= kInputNoise) continue;
      reach = std::min(reach, room(line, 10 * kOwnNoise));
    }
    return choose(basic_, kInputNoise, [&](std::size_t line) {
      return lines_[line][column] > 0 && room(line, 0) <= reach ? lines_[line][column] : 0;
    });
  }

  void pivot(std::size_t line, std::size_t column) {
    if (++pivots_ > kMostPivots) throw std::logic_error{"the simplex method does not end"};
    std::vector<Wide>& source = lines_[line];
    const Wide entry = std::exchange(source[column], 1);
    for (Wide& other : source) other /= entry;
    for (std::vector<Wide>& target : lines_) {
      if (&target == &source || target[column] == 0) continue;
      const Wide factor = std::exchange(target[column], 0);
      for (std::size_t at = 0; at <= width_; ++at) target[at] -= factor * source[at];
    }
    std::swap(basic_[line], others_[column]);
  }

  [[nodiscard]] Vertex read(Vertex::Status status) const {
    Vertex vertex{status, std::vector<double>(width_), std::vector<double>(rows_.size())};
    for (std::size_t line = 0; line < basic_.size(); ++line) {
      const Wide value = lines_[line].back();
      if (basic_[line] < width_ && value > 100 * kOwnNoise) {
        vertex.x[basic_[line]] = static_cast<double>(value);
      }
    }
    for (std::size_t column = 0; column < width_; ++column) {
      if (others_[column] < width_) continue;
      const std::size_t row = others_[column] - width_;
      const auto gain = static_cast<double>(-lines_.back()[column] * scales_[row] / scales_.back());
      vertex.multipliers[row] = rows_[row].equal ? gain : std::max(gain, 0.0);
    }
    return vertex;
  }

  std::size_t width_;
  std::span<const Row> rows_;
  std::vector<std::vector<Wide>> lines_;
  std::vector<Wide> scales_;         ///< By line: what made its largest entry 1.
  std::vector<std::size_t> basic_;   ///< By line.
  std::vector<std::size_t> others_;  ///< By column.
  std::size_t pivots_ = 0;
};

}  // namespace

Vertex maximize(std::span<const double> gains, std::span<const Row> rows) {
  return Tableau{gains, rows}.solve();
}

}  // namespace astra::bandwidth
