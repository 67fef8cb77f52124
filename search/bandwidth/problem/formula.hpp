#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

// A step's time as a function of the bandwidths. Times are in ns and rates in GB/s, which is bytes
// a nanosecond.

namespace astra::search::bandwidth {

/// The bandwidth of one NPU in each dimension, innermost first.
using Split = std::vector<double>;

/// A time of the form compute + the sum of bytes / bandwidth + multiples of maxima. Every entry of
/// the two maps is above zero.
struct Sum {
  double compute = 0;
  std::map<std::uint32_t, double> bytes;  ///< By dimension.
  /// The factor of each maximum, by its number in the formula.
  std::map<std::uint32_t, double> maxima;

  void add(const Sum& other, double factor = 1);
  /// The time at a split. `values` are those of the formula's maxima, and compute runs at `pace`
  /// times its speed.
  [[nodiscard]] double at(std::span<const double> split, std::span<const double> values,
                          double pace = 1) const;
  friend auto operator<=>(const Sum&, const Sum&) = default;
};

/// A step's time, as sums and maxima of terms that fall with a bandwidth. It is therefore convex.
/// Maxima that are multiples of each other are stored once, so that the formula does not grow with
/// a model's layers.
class Formula {
 public:
  Sum total;

  /// The greatest of the pieces.
  [[nodiscard]] Sum maximum(std::vector<Sum> pieces);
  /// A transfer of these bytes in each dimension at once, which the slowest dimension paces.
  [[nodiscard]] Sum transfer(std::span<const double> bytes);

  /// The pieces of each maximum. A piece refers only to earlier maxima.
  [[nodiscard]] const std::vector<std::vector<Sum>>& maxima() const { return maxima_; }
  /// The value of each maximum at a split.
  [[nodiscard]] std::vector<double> values(std::span<const double> split, double pace = 1) const;
  [[nodiscard]] double at(std::span<const double> split, double pace = 1) const {
    return total.at(split, values(split, pace), pace);
  }

  [[nodiscard]] bool has_traffic(std::uint32_t dimension) const;
  [[nodiscard]] bool has_compute() const;

 private:
  [[nodiscard]] bool any_sum(const auto& test) const;

  std::vector<std::vector<Sum>> maxima_;
  std::map<std::vector<Sum>, std::uint32_t> numbers_;
};

}  // namespace astra::search::bandwidth
