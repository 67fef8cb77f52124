#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "astra_core/names.hpp"
#include "astra_core/text.hpp"
#include "search/overlay/files/readers.hpp"

namespace astra::search::overlay {
namespace {

constexpr double kMostLabelledBits = 1e15;

/// Units, in bits a second. Maps write "MB/s" for bits as often as "Mb/s", so case is ignored.
constexpr auto kLabelUnits = std::to_array<Named<double>>(
    {{"kb", 1e3}, {"mb", 1e6}, {"gb", 1e9}, {"tb", 1e12}, {"ge", 1e9}});
/// SONET and SDH: the number after the name multiplies this rate.
constexpr auto kOpticalCarriers =
    std::to_array<Named<double>>({{"oc", 51.84e6}, {"stm", 155.52e6}});
constexpr auto kDigitalCarriers = std::to_array<Named<double>>({{"t1", 1.544e6},
                                                                {"e1", 2.048e6},
                                                                {"e3", 34.368e6},
                                                                {"t3", 44.736e6},
                                                                {"ds3", 44.736e6},
                                                                {"ds-3", 44.736e6}});

bool is_letter_or_digit(char c) { return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9'); }

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text = trim_space(text.substr(prefix.size()));
  return true;
}

/// Takes the number at the start of the text, or returns zero if there is none.
double take_number(std::string_view& text) {
  if (text.empty() || text.front() < '0' || text.front() > '9') return 0;
  double number = 0;
  const auto read = std::from_chars(text.begin(), text.end(), number, std::chars_format::fixed);
  text = trim_space({read.ptr, text.end()});
  return number;
}

/// The rate of one circuit at the start of the text, or zero.
double take_rate(std::string_view& text) {
  for (const auto& [name, bits] : kDigitalCarriers) {
    const std::string_view rest = text.substr(std::min(name.size(), text.size()));
    if (text.starts_with(name) && (rest.empty() || !is_letter_or_digit(rest.front()))) return bits;
  }
  for (const auto& [name, bits] : kOpticalCarriers) {
    if (!take_prefix(text, name)) continue;
    take_prefix(text, "-");
    return bits * take_number(text);
  }
  const double number = take_number(text);
  for (const auto& [name, bits] : kLabelUnits) {
    // "2 GEANT links" has no unit.
    if (take_prefix(text, name) && !text.starts_with('a')) return number * bits;
  }
  return 0;
}

/// The rate at the start of the text, times any count of circuits, as in "2x10Gb/s" and "STM-64x2".
double rate_at(std::string_view text) {
  std::string_view counted = text;
  if (const double count = take_number(counted); count > 0 && take_prefix(counted, "x")) {
    return count * take_rate(counted);
  }
  const double rate = take_rate(text);
  return take_prefix(text, "x") ? rate * std::max(take_number(text), 1.0) : rate;
}

}  // namespace

std::optional<Bandwidth> speed_in_label(std::string_view label) {
  const std::string text = fold_case(label);
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (at > 0 && (is_letter_or_digit(text[at - 1]) || text[at - 1] == '.')) continue;
    const double bits = rate_at(std::string_view{text}.substr(at, 64));
    if (bits >= 8 && bits <= kMostLabelledBits) return Bandwidth{std::llround(bits / 8)};
  }
  return std::nullopt;
}

}  // namespace astra::search::overlay
