#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <ostream>

#include <nlohmann/json.hpp>

#include "astra_core/printable.hpp"
#include "tools/report/writers.hpp"

namespace astra::tools {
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
  return std::ranges::copy(Datum(value).for_programs(), out).out;
}

/// Writes JSON in pieces of a fixed size, so that no copy of the whole text is ever held.
class JsonWriter {
 public:
  explicit JsonWriter(std::ostream& out) : out_{out} {}

  void write_document(const Datum& document) {
    write_value(document, 0);
    text_ += '\n';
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

  void write_value(const Datum& value, std::size_t depth) {
    using enum Datum::Kind;
    if (value.kind() == by_rank) {
      write_array(value.by_rank());
    } else if (value.kind() == text) {
      text_ += printable(json_string(value.text()));
    } else if (value.kind() == list || value.kind() == group) {
      text_ += value.kind() == group ? '{' : '[';
      write_parts(value, depth + 1);
      text_ += value.kind() == group ? '}' : ']';
    } else {
      text_ += value.for_programs();
    }
  }

  void write_parts(const Datum& whole, std::size_t depth) {
    bool is_first = true;
    const auto start_part = [&] {
      if (!std::exchange(is_first, false)) text_ += ',';
      start_line(depth);
    };
    for (const Datum& item : whole.items()) {
      start_part();
      write_value(item, depth);
    }
    for (const Fact& fact : whole.members()) {
      if (!fact.is_data()) continue;
      start_part();
      text_.append(printable(json_string(fact.key))).append(": ");
      write_value(fact.value, depth);
    }
    if (!is_first) start_line(depth - 1);
  }

  /// Writes the array on one line. Neighbouring ranks mostly have one value, whose digits are then
  /// found once.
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

  std::ostream& out_;
  std::string text_;
};

}  // namespace

Facts report_document(const Report& report) {
  const auto code = [](WarningCode one) { return to_string(one); };
  return Facts{{"schema", "version of the keys", 1},
               {"warnings", "warnings", report.warnings.list()},
               {"warning_codes", "their codes", each(report.warnings.codes(), code)}} +
         report.facts;
}

void write_json(const Report& report, std::ostream& out) {
  JsonWriter{out}.write_document(report_document(report));
}

std::string json_string(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace astra::tools
