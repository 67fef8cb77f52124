#include "search/sweep/values.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include <fmt/core.h>

#include "astra_core/text.hpp"

namespace astra::search::sweep {
namespace {

constexpr std::string_view kRangeHint =
    "write FIRST..LAST:STEP to add, as in 1us..5us:1us, or FIRST..LAST:xFACTOR to multiply, as in "
    "64..4096:x2";

constexpr auto kUnitReaders = std::to_array<std::int64_t (*)(const Field&)>({
    [](const Field& field) { return parse_size(field).count; },
    [](const Field& field) { return parse_time(field).count(); },
    [](const Field& field) { return parse_bandwidth(field).bytes_per_second; },
});

/// The amount in bytes, if it is a size.
std::optional<double> as_size(const Amount& amount) {
  return amount.unit.empty() ? std::nullopt : amount.in("B");
}

std::string size_in_best_unit(double bytes) {
  for (const auto& [scale, unit] : {std::pair{0x1p40, "TiB"},
                                    {1e12, "TB"},
                                    {0x1p30, "GiB"},
                                    {1e9, "GB"},
                                    {0x1p20, "MiB"},
                                    {1e6, "MB"},
                                    {0x1p10, "KiB"}}) {
    if (bytes >= scale && std::fmod(bytes, scale) == 0) {
      return fmt::format("{:.15g}{}", bytes / scale, unit);
    }
  }
  return fmt::format("{:.15g}B", bytes);
}

}  // namespace

std::optional<Amount> Amount::read(std::string_view text) {
  text = trim_space(text);
  double number = 0;
  const char* const last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, number);
  const std::string_view unit = trim_space({end, last});
  if (error != std::errc{} || !std::isfinite(number) || number < 0 ||
      unit.find_first_of("0123456789.") != std::string_view::npos) {
    return std::nullopt;
  }
  return Amount{number, std::string{unit}};
}

std::optional<double> Amount::in(std::string_view other_unit) const {
  if (unit == other_unit) return number;
  // The units are compared on eight of each, so that bits make a whole byte.
  const std::string from = "8" + unit;
  const std::string to = "8" + std::string{other_unit};
  for (const auto parse : kUnitReaders) {
    try {
      return number * static_cast<double>(parse({from})) / static_cast<double>(parse({to}));
    } catch (const InputError&) {
      continue;
    }
  }
  return std::nullopt;
}

std::string Values::Range::operator[](std::uint64_t index) const {
  const auto steps = static_cast<double>(index);
  const double number =
      multiplies ? first.number * std::pow(step, steps) : first.number + (step * steps);
  // Fifteen digits hide the rounding of sums such as 0.1 + 0.2.
  return picks_size_unit ? size_in_best_unit(number) : fmt::format("{:.15g}{}", number, first.unit);
}

void Values::add(std::string text) {
  items_.emplace_back(std::move(text));
  ends_.push_back(size() + 1);
}

void Values::add_value_or_range(const Field& item, bool of_sizes) {
  const auto dots = item.text.find("..");
  const auto first = Amount::read(item.text.substr(0, dots));
  // A path such as 2024/../step is no range.
  if (dots == std::string_view::npos || !first || first->unit.ends_with('/')) {
    add(std::string{item.text});
    return;
  }
  const std::string_view rest = item.text.substr(dots + 2);
  const auto colon = rest.find(':');
  const auto last = Amount::read(rest.substr(0, colon));
  if (!last || rest.starts_with('.')) item.refuse("is not a range", kRangeHint);

  Range range{.first = *first};
  const bool is_size = of_sizes || as_size(*first) || as_size(*last);
  if (const auto bytes = first->in("B"); is_size && bytes && first->unit != last->unit) {
    range = {.first = {*bytes, "B"}, .picks_size_unit = true};
  }
  const auto in_unit = [&](const Amount& amount) {
    const auto number = amount.in(range.first.unit);
    if (!number) item.refuse("mixes units", "give each number a unit, as in 1us..1ms:x10");
    return *number;
  };
  const double start = range.first.number;
  const double end = in_unit(*last);

  if (colon != std::string_view::npos) {
    const std::string_view text = trim_space(rest.substr(colon + 1));
    range.multiplies = text.find_first_of("xX*") == 0;
    const auto step = Amount::read(text.substr(range.multiplies ? 1 : 0));
    if (!step || (range.multiplies && !step->unit.empty())) item.refuse("has no step", kRangeHint);
    range.step = range.multiplies ? step->number : in_unit(*step);
  } else if (is_size) {
    range.multiplies = true;
    range.step = 2;
  } else if (!first->unit.empty() || start != std::floor(start) || end != std::floor(end)) {
    item.refuse("has no step", kRangeHint);
  }
  if (end < start) item.refuse("goes down", "put the lower end first");
  if (range.multiplies ? start == 0 || range.step <= 1 : range.step == 0) {
    item.refuse("never reaches its end", "add more than 0, or multiply more than 0 by more than 1");
  }
  const double steps =
      range.multiplies ? std::log(end / start) / std::log(range.step) : (end - start) / range.step;
  if (steps >= static_cast<double>(kMaxPoints)) {
    item.refuse(fmt::format("has more values than the limit of {}", format_count(kMaxPoints)),
                "take a longer step");
  }
  // A share of a step, so that rounding does not lose a range's end.
  constexpr double kRounding = 1e-7;
  ends_.push_back(size() + 1 + static_cast<std::uint64_t>(steps + kRounding));
  items_.emplace_back(std::move(range));
}

std::string Values::operator[](std::uint64_t index) const {
  const auto at = static_cast<std::size_t>(std::ranges::upper_bound(ends_, index) - ends_.begin());
  if (const auto* text = std::get_if<std::string>(&items_[at])) return *text;
  return std::get<Range>(items_[at])[index - (at == 0 ? 0 : ends_[at - 1])];
}

std::vector<std::string> Values::written() const {
  std::vector<std::string> texts;
  texts.reserve(ends_.size());
  for (std::size_t at = 0; at < ends_.size(); ++at) {
    texts.push_back((*this)[at == 0 ? 0 : ends_[at - 1]]);
  }
  return texts;
}

}  // namespace astra::search::sweep
