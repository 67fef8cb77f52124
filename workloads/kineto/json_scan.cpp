#include "workloads/kineto/json_scan.hpp"

#include <algorithm>
#include <array>

namespace astra::workloads::kineto {
namespace {

constexpr std::string_view kJsonSpace = " \t\r\n";

/// The next character that is not space, or 0 at the end.
char letter_after(std::string_view text, std::size_t at) {
  const std::size_t next = text.find_first_not_of(kJsonSpace, at + 1);
  return next == kNowhere ? '\0' : text[next];
}

/// Returns the closing quote of the string that opens at `at`, or the text's size.
std::size_t mend_string(std::span<char> text, std::size_t at) {
  constexpr std::string_view kEscapes = "\"\\/bfnrtu";
  constexpr std::string_view kAfterString{",:}]\0", 5};
  for (++at; at < text.size(); ++at) {
    char& letter = text[at];
    if (letter == '"') {
      if (kAfterString.find(letter_after({text.data(), text.size()}, at)) != kNowhere) return at;
      letter = '\'';
    } else if (letter == '\\' && at + 1 < text.size()) {
      if (kEscapes.find(text[at + 1]) == kNowhere) {
        letter = '/';
      } else {
        ++at;
      }
    } else if (static_cast<unsigned char>(letter) < ' ') {
      letter = ' ';
    }
  }
  return text.size();
}

/// Makes an empty string of a word that JSON lacks, if one is the value after the colon at `at`.
void mend_value(std::span<char> text, std::size_t at) {
  constexpr auto kWords = std::to_array<std::string_view>(
      {"inf", "-inf", "nan", "-nan", "N/A", "NaN", "Infinity", "-Infinity"});
  const std::string_view view{text.data(), text.size()};
  const std::size_t start = view.find_first_not_of(kJsonSpace, at + 1);
  if (start == kNowhere || view[start] == '"' || (view[start] >= '0' && view[start] <= '9')) return;
  const auto* const word = std::ranges::find_if(
      kWords, [&](std::string_view known) { return view.substr(start).starts_with(known); });
  if (word != kWords.end()) {
    std::ranges::fill(text.subspan(start, word->size()), ' ');
    std::ranges::fill(text.subspan(start, 2), '"');
  } else if (view[start] == ',' && start > at + 1 && view.substr(0, at).ends_with("ption\"")) {
    text[at + 1] = '0';  // "Process Group Description": ,
  }
}

}  // namespace

std::size_t find_events(std::string_view head) {
  const std::size_t first = head.find_first_not_of(kJsonSpace);
  if (first == kNowhere || head[first] == '[') return first;
  constexpr std::string_view kKey = "\"traceEvents\"";
  for (std::size_t at = head.find(kKey); at != kNowhere; at = head.find(kKey, at + 1)) {
    const std::size_t colon = head.find_first_not_of(kJsonSpace, at + kKey.size());
    if (colon != kNowhere && head[colon] == ':' && letter_after(head, colon) == '[') {
      return head.find('[', colon);
    }
  }
  return kNowhere;
}

std::size_t guess_last_comma(std::string_view list) {
  for (std::size_t brace = list.rfind('}'); brace != kNowhere && brace > 0;
       brace = list.rfind('}', brace - 1)) {
    if (letter_after(list, brace) != ',') continue;
    const std::size_t comma = list.find(',', brace);
    if (letter_after(list, comma) == '{') return comma;
  }
  return kNowhere;
}

std::vector<std::size_t> scan_and_mend(std::span<char> text) {
  std::vector<std::size_t> marks;
  std::size_t depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    switch (text[at]) {
      case '"':
        at = mend_string(text, at);
        break;
      case ':':
        mend_value(text, at);
        break;
      case '{':
      case '[':
        ++depth;
        break;
      case '}':
      case ']':
        if (depth-- > 1) break;
        marks.push_back(at);
        return marks;
      case ',':
        if (depth != 1) break;
        if (letter_after({text.data(), text.size()}, at) == ']') {
          text[at] = ' ';
        } else {
          marks.push_back(at);
        }
        break;
      default:
        break;
    }
  }
  return marks;
}

}  // namespace astra::workloads::kineto
