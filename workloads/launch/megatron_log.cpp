#include "workloads/launch/megatron_log.hpp"

#include <algorithm>
#include <charconv>
#include <memory>

#include "astra_core/text.hpp"

namespace astra::workloads {
namespace {

constexpr std::string_view kArgumentsBegin = "------- arguments -------";
constexpr std::string_view kArgumentsEnd = "- end of arguments -";

/// The text without a terminal's colours, and with "\n" alone at the end of each line.
std::string plain_log_lines(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text.substr(at).starts_with("\x1b[")) {
      at = std::min(text.find_first_not_of("0123456789;", at + 2), text.size());
    } else if (!text.substr(at).starts_with("\r\n")) {
      plain += text[at] == '\r' ? '\n' : text[at];
    }
  }
  return plain;
}

}  // namespace

bool is_megatron_log(std::string_view text) {
  return text.find(kArgumentsBegin) != std::string_view::npos;
}

Value parse_logged_arguments(std::string_view text, const std::string& source) {
  const std::size_t begin = text.rfind(kArgumentsBegin);
  const std::size_t end = text.find(kArgumentsEnd, begin);
  Value map{.kind = Value::Kind::map, .file = std::make_shared<const std::string>(source)};
  std::int64_t line = 1 + std::ranges::count(text.substr(0, begin), '\n');
  if (end == std::string_view::npos) {
    throw InputError{{source, line},
                     "the log's block of arguments has no end",
                     "give the log up to the line \"end of arguments\" at least"};
  }
  // An argument's line is "  name ........ value". Other ranks' lines may lie between them.
  const std::string block = plain_log_lines(text.substr(begin, end - begin));
  for (std::string_view rest = block; !rest.empty(); ++line) {
    const std::string_view row = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(row.size() + 1, rest.size()));
    const std::size_t dots = row.find(" .");
    const std::size_t value = row.find_first_not_of('.', dots + 1);
    if (dots == std::string_view::npos || value == std::string_view::npos || row[value] != ' ')
      continue;
    const std::string_view before = row.substr(0, dots);
    map.children.push_back({.kind = Value::Kind::scalar,
                            .key = std::string{before.substr(before.rfind(' ') + 1)},
                            .text = std::string{trim_space(row.substr(value))},
                            .file = map.file,
                            .line = line});
  }
  // The tokenizer is built after the arguments are printed, and says then how large it is.
  constexpr std::string_view kPadded = "dummy tokens (new size: ";
  if (const std::size_t at = text.find(kPadded, end); at != std::string_view::npos) {
    const std::string_view size = text.substr(at + kPadded.size(), 12);
    map.children.push_back(
        {.kind = Value::Kind::scalar,
         .key = "padded_vocab_size",
         .text = std::string{size.substr(0, size.find(')'))},
         .file = map.file,
         .line = line + std::ranges::count(text.substr(end, at - end), '\n') - 1});
  }
  return map;
}

std::vector<double> logged_step_seconds(std::string_view text) {
  constexpr std::string_view kLabel = "elapsed time per iteration (";
  std::vector<double> seconds;
  const std::size_t begin = is_megatron_log(text) ? text.rfind(kArgumentsBegin) : 0;
  for (auto at = text.find(kLabel, begin); at != std::string_view::npos;
       at = text.find(kLabel, at + 1)) {
    const std::string_view rest = text.substr(at + kLabel.size(), 40);
    const std::string_view number = trim_space(rest.substr(rest.find(':') + 1));
    const char* const end = number.data() + number.size();
    double time = 0;
    // A number that ends the text may have been cut short.
    if (std::from_chars(number.data(), end, time).ptr == end || !(time > 0)) continue;
    seconds.push_back(rest.starts_with("ms") ? time / 1000 : time);
  }
  return seconds;
}

}  // namespace astra::workloads
