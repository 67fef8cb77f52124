#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <vector>

namespace astra::search::sweep {

/// Where each point's row stands in a table. It is kept in a temporary file, so that memory does
/// not grow with the points.
class RowIndex {
 public:
  struct Place {
    std::uint64_t offset = 0;
    std::uint32_t length = 0;    ///< 0 if the point has no row.
    std::uint32_t is_final = 0;  ///< 0 if the point is to be run, or run again.
  };

  RowIndex();

  void set(std::uint64_t point, Place place);
  [[nodiscard]] Place at(std::uint64_t point) const { return from(point, 1).front(); }
  /// The places of `count` consecutive points.
  [[nodiscard]] std::vector<Place> from(std::uint64_t point, std::size_t count) const;

 private:
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

}  // namespace astra::search::sweep
