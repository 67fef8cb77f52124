#pragma once

#include <cstdint>
#include <vector>

namespace astra::search::overlay {

/// A value for each ordered pair of silos, row by row.
template <typename T>
class Square {
 public:
  explicit Square(std::uint32_t side, T value = {})
      : side_{side}, cells_(std::size_t{side} * side, value) {}

  [[nodiscard]] std::uint32_t side() const { return side_; }
  [[nodiscard]] T* operator[](std::uint32_t row) { return &cells_[std::size_t{row} * side_]; }
  [[nodiscard]] const T* operator[](std::uint32_t row) const {
    return &cells_[std::size_t{row} * side_];
  }

 private:
  std::uint32_t side_;
  std::vector<T> cells_;
};

using Matrix = Square<double>;

/// A matrix with `weigh(first, second)` on both sides of its diagonal, and zero on it.
[[nodiscard]] Matrix symmetric_matrix(std::uint32_t side, const auto& weigh) {
  Matrix matrix{side};
  for (std::uint32_t first = 0; first < side; ++first) {
    for (std::uint32_t second = 0; second < first; ++second) {
      matrix[first][second] = matrix[second][first] = weigh(first, second);
    }
  }
  return matrix;
}

}  // namespace astra::search::overlay
