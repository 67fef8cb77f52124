#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include <simdjson.h>

#include "astra_core/error.hpp"
#include "astra_core/io/file_stream.hpp"

namespace astra::workloads::kineto {

/// Parses a profile's events a batch at a time, so that memory does not grow with the file. What a
/// function returns lasts until the next call.
class EventStream {
 public:
  explicit EventStream(const std::string& path);

  /// The next events, or nothing once all have been read.
  [[nodiscard]] std::optional<simdjson::dom::array> next_batch();
  /// After the last batch: the document with its list of events left empty.
  [[nodiscard]] simdjson::dom::element rest_of_document();

  /// Where the current batch starts.
  [[nodiscard]] Location where() const { return at(0); }

 private:
  [[nodiscard]] std::string_view text() const { return {buffer_.data(), filled_}; }
  [[nodiscard]] Location at(std::size_t position) const;
  /// Appends to the buffer, and returns whether the file had any more.
  bool read_more();
  void drop(std::size_t count);
  /// Parses the text from `open` to `close` as a list, whatever stands at those two places.
  [[nodiscard]] simdjson::simdjson_result<simdjson::dom::element> parse_list(std::size_t open,
                                                                             std::size_t close);
  [[nodiscard]] simdjson::dom::array parse_mended(const std::vector<std::size_t>& marks);
  [[noreturn]] void refuse_cut() const;

  std::string path_;
  FileStream file_;
  simdjson::dom::parser parser_;
  std::string buffer_;  ///< Starts with the bracket or the comma before the next event.
  std::size_t filled_ = 0;
  std::size_t offset_ = 0;  ///< Where the buffer starts in the file.
  std::size_t parsed_ = 0;  ///< The comma or the bracket after the current batch.
  bool ended_ = false;
  std::string head_;
};

}  // namespace astra::workloads::kineto
