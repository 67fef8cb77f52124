#pragma once

#include <cstdint>
#include <vector>

#include "topologies/link_numbers.hpp"

namespace astra::simulation {

/// Sums weights by link. The links are numbered from 0 in the order in which they are met.
class LinkWeights {
 public:
  void add(topologies::LinkId link, double weight) {
    const std::uint32_t number = numbers_.number(link);
    if (number == weights_.size()) weights_.push_back(0);
    weights_[number] += weight;
  }
  void clear() {
    numbers_.clear();
    weights_.clear();
  }

  [[nodiscard]] std::uint32_t size() const { return size32(weights_); }
  /// The link's number, or `kNone` if it has no weight.
  [[nodiscard]] std::uint32_t find(topologies::LinkId link) const { return numbers_.find(link); }
  [[nodiscard]] topologies::LinkId link(std::uint32_t number) const {
    return numbers_.links()[number];
  }
  [[nodiscard]] double weight(std::uint32_t number) const { return weights_[number]; }

 private:
  topologies::LinkNumbers numbers_;
  std::vector<double> weights_;
};

}  // namespace astra::simulation
