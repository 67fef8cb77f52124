#include "workloads/kineto/event_stream.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include <fmt/core.h>

#include "astra_core/limits.hpp"
#include "astra_core/quantity.hpp"
#include "workloads/kineto/json_scan.hpp"

namespace astra::workloads::kineto {
namespace {

/// At this size, a batch's text and its parsed form both stay in a core's own cache.
constexpr std::size_t kBatchBytes = std::size_t{128} << 10U;

/// Names of threads and operators are copied into a profile in whatever encoding they had.
void mend_encoding(std::span<char> text) {
  if (simdjson::validate_utf8(text.data(), text.size())) return;
  std::ranges::replace_if(text, [](unsigned char byte) { return byte >= 0x80U; }, '?');
}

}  // namespace

EventStream::EventStream(const std::string& path) : path_{path}, file_{path} {
  read_more();
  if (text().starts_with("\xef\xbb\xbf")) drop(3);
  std::size_t open = find_events(text());
  for (; open == kNowhere; open = find_events(text())) {
    if (read_more()) continue;
    throw InputError{{path},
                     "this profile has no list of traceEvents",
                     "it may be cut short; let the profiler finish writing, and copy it again"};
  }
  head_ = text().substr(0, open + 1);
  drop(open);
}

Location EventStream::at(std::size_t position) const {
  return {path_, 0, fmt::format("byte {}", offset_ + position)};
}

bool EventStream::read_more() {
  if (filled_ > kMaxJsonBytes) {
    throw InputError{where(),
                     fmt::format("an event, or the text around the events, passes the limit of {}",
                                 format_size(Bytes{kMaxJsonBytes})),
                     "the file is damaged, or is not a PyTorch profile"};
  }
  const std::size_t wanted = std::max(kBatchBytes, filled_);
  buffer_.resize(std::max(buffer_.size(), filled_ + wanted + simdjson::SIMDJSON_PADDING));
  const std::size_t count = file_.read({buffer_.data() + filled_, wanted});
  filled_ += count;
  return count > 0;
}

void EventStream::drop(std::size_t count) {
  std::memmove(buffer_.data(), buffer_.data() + count, filled_ - count);
  filled_ -= count;
  offset_ += count;
}

simdjson::simdjson_result<simdjson::dom::element> EventStream::parse_list(std::size_t open,
                                                                          std::size_t close) {
  const char before = std::exchange(buffer_[open], '[');
  const char after = std::exchange(buffer_[close], ']');
  auto list = parser_.parse(buffer_.data() + open, close + 1 - open, false);
  buffer_[open] = before;
  buffer_[close] = after;
  return list;
}

std::optional<simdjson::dom::array> EventStream::next_batch() {
  drop(std::exchange(parsed_, 0));
  if (ended_) return std::nullopt;
  buffer_[0] = '[';
  for (bool has_more = true; has_more;) {
    has_more = read_more();
    if (const std::size_t comma = guess_last_comma(text()); comma != kNowhere) {
      if (simdjson::dom::array batch; parse_list(0, comma).get(batch) == simdjson::SUCCESS) {
        parsed_ = comma;
        return batch;
      }
    }
    const std::vector<std::size_t> marks = scan_and_mend({buffer_.data(), filled_});
    if (!marks.empty()) return parse_mended(marks);
  }
  refuse_cut();
}

simdjson::dom::array EventStream::parse_mended(const std::vector<std::size_t>& marks) {
  parsed_ = marks.back();
  ended_ = buffer_[parsed_] != ',';
  mend_encoding({buffer_.data(), parsed_});
  simdjson::dom::array batch;
  const simdjson::error_code error = parse_list(0, parsed_).get(batch);
  if (error == simdjson::SUCCESS) return batch;
  std::size_t open = 0;
  for (const std::size_t close : marks) {
    if (parse_list(open, close).error() != simdjson::SUCCESS) break;
    open = close;
  }
  throw InputError{
      at(open + 1),
      fmt::format("the event that starts here is not valid JSON ({})",
                  simdjson::error_message(error)),
      "the file is damaged; check that each rank writes to a path of its own, and record again"};
}

simdjson::dom::element EventStream::rest_of_document() {
  while (read_more()) {
  }
  std::string document = head_.append(text());
  static_cast<void>(scan_and_mend(document));
  mend_encoding(document);
  simdjson::dom::element rest;
  if (const auto error = parser_.parse(document).get(rest); error != simdjson::SUCCESS) {
    throw InputError{
        {path_},
        fmt::format("the text around the events is not valid JSON ({})",
                    simdjson::error_message(error)),
        "the file is cut short or damaged; let the profiler finish writing, and copy it again"};
  }
  return rest;
}

void EventStream::refuse_cut() const {
  throw InputError{at(filled_), "the profile ends in the middle of its events",
                   "it is cut short; let the profiler finish writing, and copy it again"};
}

}  // namespace astra::workloads::kineto
