#include "search/bandwidth/solver/simplex.hpp"

#include <algorithm>
#include <optional>
#include <stdexcept>
#include <utility>

namespace astra::bandwidth {
namespace {

using Wide = long double;

/// A difference this much smaller than its terms is the rounding of the input: 0.1 + 0.2 - 0.3.
constexpr Wide kCancelled = 1e-14L;
constexpr Wide kNegligible = 1e-16L;
constexpr std::size_t kMostPivots = 1'000'000;

double largest_of(std::span<const double> values) {
  double most = 0;
  for (const double value : values) most = std::max(most, std::abs(value));
  return most == 0 ? 1 : most;
}

/// Each line reads: its basic variable + entries . the other variables = its last entry. The last
/// line is the objective. Variables are numbered: first x, and then a slack for each line. Every
/// choice takes the lowest number (Bland's rule), so that it cannot cycle.
class Tableau {
 public:
  Tableau(std::span<const double> gains, std::span<const Row> rows)
      : width_{gains.size()}, row_count_{rows.size()}, gain_scale_{largest_of(gains)} {
    for (std::size_t index = 0; index < rows.size(); ++index) {
      const Row& row = rows[index];
      for (const Wide sign : {1, -1}) {
        if (sign < 0 && !row.equal) continue;
        const Wide scale = sign / largest_of(row.factors);
        basic_.push_back(width_ + origins_.size());
        origins_.push_back({index, scale});
        add_line(row.factors, row.limit, scale);
      }
    }
    add_line(gains, 0, -1 / gain_scale_);
    others_.resize(width_);
    std::iota(others_.begin(), others_.end(), std::size_t{0});
  }

  Vertex solve() {
    using enum Vertex::Status;
    while (const auto line = lowest(basic_, [&](auto at) { return value(at) < -kNegligible; })) {
      const auto column =
          lowest(others_, [&](auto at) { return lines_[*line][at] < -kNegligible; });
      if (!column) return {infeasible};
      pivot(*line, *column);
    }
    while (const auto column =
               lowest(others_, [&](auto at) { return lines_.back()[at] < -kNegligible; })) {
      const auto line = first_to_run_out(*column);
      if (!line) return read(unbounded);
      pivot(*line, *column);
    }
    return read(optimal);
  }

 private:
  struct Origin {
    std::size_t row;
    Wide scale;
  };

  void add_line(std::span<const double> factors, double limit, Wide scale) {
    std::vector<Wide>& line = lines_.emplace_back(width_ + 1);
    for (std::size_t at = 0; at < factors.size(); ++at) line[at] = factors[at] * scale;
    line.back() = limit * scale;
  }

  [[nodiscard]] Wide value(std::size_t line) const { return lines_[line].back(); }

  static std::optional<std::size_t> lowest(std::span<const std::size_t> numbers, const auto& test) {
    std::optional<std::size_t> found;
    for (std::size_t at = 0; at < numbers.size(); ++at) {
      if ((!found || numbers[at] < numbers[*found]) && test(at)) found = at;
    }
    return found;
  }

  [[nodiscard]] std::optional<std::size_t> first_to_run_out(std::size_t column) const {
    const auto room = [&](std::size_t line) {
      return std::pair{std::max(value(line), Wide{0}) / lines_[line][column], basic_[line]};
    };
    std::optional<std::size_t> found;
    for (std::size_t line = 0; line < basic_.size(); ++line) {
      if (lines_[line][column] > kNegligible && (!found || room(line) < room(*found))) found = line;
    }
    return found;
  }

  void pivot(std::size_t line, std::size_t column) {
    if (++pivots_ > kMostPivots) throw std::logic_error{"the simplex method does not end"};
    std::vector<Wide>& source = lines_[line];
    const Wide entry = std::exchange(source[column], 1);
    for (Wide& other : source) other /= entry;
    for (std::vector<Wide>& target : lines_) {
      if (&target == &source || target[column] == 0) continue;
      const Wide factor = std::exchange(target[column], 0);
      for (std::size_t at = 0; at <= width_; ++at) {
        const Wide rest = target[at] - (factor * source[at]);
        target[at] = std::abs(rest) <= kCancelled * std::abs(target[at]) ? 0 : rest;
      }
    }
    std::swap(basic_[line], others_[column]);
  }

  [[nodiscard]] Vertex read(Vertex::Status status) const {
    Vertex vertex{status, std::vector<double>(width_), std::vector<double>(row_count_)};
    for (std::size_t line = 0; line < basic_.size(); ++line) {
      if (basic_[line] >= width_) continue;
      vertex.x[basic_[line]] = std::max(0.0, static_cast<double>(value(line)));
    }
    for (std::size_t column = 0; column < width_; ++column) {
      if (others_[column] < width_) continue;
      const Origin& origin = origins_[others_[column] - width_];
      vertex.multipliers[origin.row] += static_cast<double>(
          std::max(lines_.back()[column], Wide{0}) * origin.scale * gain_scale_);
    }
    return vertex;
  }

  std::size_t width_;
  std::size_t row_count_;
  Wide gain_scale_;
  std::vector<std::vector<Wide>> lines_;
  std::vector<Origin> origins_;      ///< By slack.
  std::vector<std::size_t> basic_;   ///< By line.
  std::vector<std::size_t> others_;  ///< By column.
  std::size_t pivots_ = 0;
};

}  // namespace

Vertex maximize(std::span<const double> gains, std::span<const Row> rows) {
  return Tableau{gains, rows}.solve();
}

}  // namespace astra::bandwidth
