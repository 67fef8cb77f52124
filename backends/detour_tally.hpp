#pragma once

#include <array>
#include <map>
#include <vector>

#include "astra_core/engine/fabric_changes.hpp"

namespace astra::backends {

/// Adds up the bytes that a change of route has moved from one path to another.
class DetourTally {
 public:
  /// Bytes that stay on their path count for nothing.
  void add(const DetouredBytes& moved) {
    if (moved.from != moved.to) bytes_[{moved.footprint, moved.from, moved.to}] += moved.bytes;
  }

  [[nodiscard]] std::vector<DetouredBytes> totals() const {
    std::vector<DetouredBytes> all;
    all.reserve(bytes_.size());
    for (const auto& [key, bytes] : bytes_) {
      all.push_back({.footprint = key[0], .from = key[1], .to = key[2], .bytes = bytes});
    }
    return all;
  }

 private:
  std::map<std::array<FootprintId, 3>, double> bytes_;
};

}  // namespace astra::backends
