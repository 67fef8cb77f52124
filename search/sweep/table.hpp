#pragma once

#include <cstdint>
#include <exception>
#include <mutex>
#include <optional>
#include <string>

#include "astra_core/io/descriptor.hpp"
#include "search/sweep/row_index.hpp"
#include "search/sweep/rows.hpp"

namespace astra::search::sweep {

/// The one writer of a table. A row is appended as soon as it is known, and any other change
/// replaces the file whole, so the program can be killed at any moment. Threads may share it.
class Table {
 public:
  /// Reads the rows that the file has, or creates it. A file that holds anything else is refused
  /// and left as it is, or emptied if `force` is set.
  Table(std::string path, Heading heading, bool force);

  [[nodiscard]] const Heading& heading() const { return heading_; }
  /// Whether the point has a row, and need not be run again.
  [[nodiscard]] bool is_done(std::uint64_t point) const;
  [[nodiscard]] std::optional<Row> row(std::uint64_t point) const;

  /// Appends a row, which replaces any earlier row of its point.
  void add(const Row& row);
  /// Puts the rows in the order of their points. No row may be added after this.
  void finish();

 private:
  void open_and_lock();
  /// Returns whether the file is just as we would have written its rows.
  bool load();
  void note(const Row& row, std::uint64_t offset, std::size_t length);
  [[nodiscard]] Row read(RowIndex::Place place) const;
  void write_in_order(const Layout& layout) const;
  void rewrite(const Layout& layout);

  std::string path_;
  Heading heading_;
  mutable std::mutex guard_;
  std::optional<Descriptor> file_;
  Layout layout_;  ///< The columns as the file has them.
  RowIndex index_;
  std::uint64_t size_ = 0;         ///< The file's size in bytes.
  std::uint64_t point_limit_ = 0;  ///< No point from here on has a row.
  bool in_order_ = true;
  /// A write that failed may have left part of a row, so none may follow.
  std::exception_ptr failure_;
};

}  // namespace astra::search::sweep
