#include <algorithm>
#include <iterator>
#include <utility>

#include <nlohmann/json.hpp>

#include "astra_core/io/document_builder.hpp"
#include "astra_core/limits.hpp"
#include "astra_core/text.hpp"

namespace astra {
namespace {

/// An iterator that publishes how far it has come, since the parser tells its events no position.
struct WatchedCursor {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;

  const char* at;
  const char** last_read;

  reference operator*() const { return *at; }
  WatchedCursor& operator++() {
    *last_read = at++;
    return *this;
  }
  bool operator==(const WatchedCursor& other) const { return at == other.at; }
};

/// The parser's SAX interface.
class JsonReader {
 public:
  JsonReader(std::string_view text, const std::string& file)
      : text_{text}, builder_{file, text.size(), kMaxJsonBytes} {}

  Value read() {
    if (trim_space(text_).empty())
      builder_.refuse(0, "is empty", "check that this is the right file");
    // Building that many values only to refuse them would take a gigabyte.
    if (std::cmp_greater(std::ranges::count(text_, ','), kMaxDocumentValues))
      builder_.refuse_value_count(0);
    nlohmann::json::sax_parse(WatchedCursor{text_.data(), &last_read_},
                              WatchedCursor{text_.data() + text_.size(), &last_read_}, this,
                              nlohmann::json::input_format_t::json, /*strict=*/true,
                              /*ignore_comments=*/true);
    return builder_.finish();
  }

  bool null() { return add(Value::Kind::null, {}); }
  bool boolean(bool value) { return add(Value::Kind::scalar, value ? "true" : "false"); }
  bool number_integer(std::int64_t value) {
    return add(Value::Kind::scalar, std::to_string(value));
  }
  bool number_unsigned(std::uint64_t value) {
    return add(Value::Kind::scalar, std::to_string(value));
  }
  bool number_float(double /*value*/, const std::string& text) {
    return add(Value::Kind::scalar, text);
  }
  bool string(const std::string& text) { return add(Value::Kind::scalar, text); }
  static bool binary(const nlohmann::json::binary_t& /*never in text*/) { return false; }
  bool start_object(std::size_t /*size*/) { return open(Value::Kind::map); }
  bool start_array(std::size_t /*size*/) { return open(Value::Kind::list); }
  bool end_object() { return end_array(); }
  bool end_array() {
    builder_.close();
    return true;
  }
  bool key(const std::string& name) {
    builder_.key(name, line());
    return true;
  }
  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const std::exception& error) {
    // The library's message is "[code] where - what; last read: any amount of the input".
    std::string_view reason = error.what();
    reason = reason.substr(0, reason.find("; last read"));
    const std::size_t dash = reason.find(" - ");
    reason = reason.substr(dash != std::string_view::npos ? dash + 3 : reason.find("] ") + 2, 120);
    builder_.refuse(line(), "is not valid JSON: " + std::string{reason},
                    "look here or just above for a missing or extra comma, quote or bracket");
  }

 private:
  /// The current line. The last character read does not count: the parser looks one past the end of
  /// a number.
  std::int64_t line() {
    line_ += std::count(counted_, last_read_, '\n');
    counted_ = last_read_;
    return line_;
  }
  bool add(Value::Kind kind, std::string text) {
    builder_.add(kind, std::move(text), line());
    return true;
  }
  bool open(Value::Kind kind) {
    builder_.open(kind, line());
    return true;
  }

  std::string_view text_;
  DocumentBuilder builder_;
  const char* last_read_ = text_.data();
  const char* counted_ = text_.data();
  std::int64_t line_ = 1;
};

}  // namespace

Value parse_json(std::string_view text, const std::string& file) {
  return JsonReader{text, file}.read();
}

}  // namespace astra
