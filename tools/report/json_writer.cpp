#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <ostream>

#include "tools/report/writers.hpp"
#include "tools/text/printable.hpp"

namespace astra {
namespace {

/// Writes the shortest digits that give the value back, and returns their end.
char* write_json_number(double value, char* out) {
  // Most values are whole picoseconds in nanoseconds, whose digits need no search.
  if (value >= 0 && value < 1e12) {
    const auto thousandths = static_cast<std::int64_t>(std::rint(value * 1000));
    if (static_cast<double>(thousandths) / 1000 == value) {
      out = std::to_chars(out, out + 16, thousandths / 1000).ptr;
      *out++ = '.';
      std::int64_t rest = thousandths % 1000;
      do {
        *out++ = static_cast<char>('0' + (rest / 100));
        rest = rest % 100 * 10;
      } while (rest > 0);
      return out;
    }
  }
  return std::ranges::copy(Json(value).dump(), out).out;
}

/// Writes in pieces of a fixed size, so that no copy of the whole text is ever held.
class JsonWriter {
 public:
  JsonWriter(const Report& report, std::ostream& out) : report_{report}, out_{out} {}

  void write_document() {
    text_ += '{';
    write_items(report_head(report_), 1);
    if (!report_.data.empty()) text_ += ',';
    write_items(report_.data, 1);
    text_ += "\n}\n";
    out_ << text_;
  }

 private:
  static constexpr std::size_t kPieceBytes = 1 << 16;

  void send_if_full() {
    if (text_.size() < kPieceBytes) return;
    out_ << text_;
    text_.clear();
  }

  void start_line(std::size_t depth) {
    send_if_full();
    text_.append("\n").append(2 * depth, ' ');
  }

  void write_items(const Json& whole, std::size_t depth) {
    for (auto item = whole.begin(); item != whole.end(); ++item) {
      if (item != whole.begin()) text_ += ',';
      start_line(depth);
      if (whole.is_object()) text_.append(printable(json_string(item.key()))).append(": ");
      write_value(*item, depth);
    }
  }

  void write_value(const Json& value, std::size_t depth) {
    if (const RankArray* array = report_.array_of(value)) {
      write_array(*array);
    } else if (value.is_string()) {
      text_ += printable(json_string(value.get_ref<const std::string&>()));
    } else if (!value.is_structured() || value.empty()) {
      text_ += value.dump();
    } else {
      text_ += value.is_object() ? '{' : '[';
      write_items(value, depth + 1);
      start_line(depth);
      text_ += value.is_object() ? '}' : ']';
    }
  }

  /// On one line. Neighbouring ranks mostly have one value, whose digits are then found once.
  void write_array(const RankArray& array) {
    text_ += '[';
    std::array<char, 32> digits{};
    const char* end = digits.data();
    std::uint64_t last = 0;
    for (std::size_t rank = 0; rank < array.size; ++rank) {
      const double value = array.at(rank);
      if (const auto bits = std::bit_cast<std::uint64_t>(value); rank == 0 || bits != last) {
        last = bits;
        end = write_json_number(value, digits.data());
      }
      if (rank > 0) text_ += ',';
      text_.append(digits.data(), static_cast<std::size_t>(end - digits.data()));
      send_if_full();
    }
    text_ += ']';
  }

  const Report& report_;
  std::ostream& out_;
  std::string text_;
};

}  // namespace

Json report_head(const Report& report) {
  const auto code = [](WarningCode one) { return to_string(one); };
  return {{"schema", 1},
          {"warnings", report.warnings.list()},
          {"warning_codes", json_list(report.warnings.codes(), code)}};
}

void write_json(const Report& report, std::ostream& out) {
  JsonWriter{report, out}.write_document();
}

std::string json_string(std::string_view text) {
  return Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace astra
