#pragma once

#include <cstdint>
#include <vector>

#include "astra_core/ids.hpp"

namespace astra::backends {

/// A number for each id below a bound, `kNone` until it is set. Memory grows with the ids in use:
/// it is a hash table while they are few, and becomes a plain array once that is about as small.
class IdMap {
 public:
  explicit IdMap(std::uint32_t bound) : bound_{bound} {}

  /// The reference lasts until the next call.
  [[nodiscard]] std::uint32_t& operator[](std::uint32_t id) {
    return array_.empty() ? find_or_add(id) : array_[id];
  }

  /// The number of ids for which the map has room.
  [[nodiscard]] std::size_t capacity() const { return array_.size() + table_.size(); }

 private:
  struct Entry {
    std::uint32_t id = kNone;
    std::uint32_t value = kNone;
  };

  std::uint32_t& find_or_add(std::uint32_t id);
  Entry& probe(std::uint32_t id);
  void grow();

  std::vector<std::uint32_t> array_;
  std::vector<Entry> table_;  ///< Open addressing; a power of two, at most half full.
  std::uint32_t used_ = 0;
  std::uint32_t bound_;
};

}  // namespace astra::backends
