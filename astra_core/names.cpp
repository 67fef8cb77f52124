#include "astra_core/names.hpp"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <ranges>

#include <fmt/core.h>

#include "astra_core/text.hpp"

namespace astra {
namespace {

bool counts_in_name(char c) { return c != ' ' && c != '-' && c != '_'; }

/// What is left of a name without the differences that do not count.
std::string essence(std::string_view name) {
  std::string letters;
  for (const char c : trim_space(name)) {
    if (counts_in_name(c)) letters += fold_case(c);
  }
  return letters;
}

/// What tells the members of a series apart: "dgx-h100" has the digits "001" and the letter "h".
/// Both are sorted, so that a swap of neighbours is still a slip.
struct ModelNumber {
  std::string digits;
  std::string letters;  ///< Of the words of one or two letters that touch a digit.

  explicit ModelNumber(std::string_view name) {
    constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyz";
    const std::string text = ' ' + fold_case(name) + ' ';
    const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
    std::ranges::copy_if(text, std::back_inserter(digits), is_digit);
    for (auto from = text.find_first_of(kLetters); from != std::string::npos;) {
      const auto end = text.find_first_not_of(kLetters, from);
      if (end - from <= 2 && (is_digit(text[from - 1]) || is_digit(text[end]))) {
        letters.append(text, from, end - from);
      }
      from = text.find_first_of(kLetters, end);
    }
    std::ranges::sort(digits);
    std::ranges::sort(letters);
  }
};

/// "llama2-70b" and "dgx-h200" are no slips for "llama3-70b" and "dgx-h100", but other things.
bool is_other_model(std::string_view name, std::string_view known) {
  const ModelNumber typed{name};
  const ModelNumber meant{known};
  return !typed.digits.empty() && !meant.digits.empty() &&
         (typed.digits != meant.digits || !std::ranges::includes(meant.letters, typed.letters));
}

/// The fewest insertions, deletions, replacements and swaps of neighbours between two words.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> two_above(to.size() + 1);
  std::vector<std::size_t> above(to.size() + 1);
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= from.size(); ++i) {
    two_above.swap(above);
    above.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= to.size(); ++j) {
      const std::size_t replaced = above[j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1);
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, replaced});
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1]) {
        row[j] = std::min(row[j], two_above[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

bool same_name(std::string_view first, std::string_view second) {
  // Every key is compared with every row of the table of settings, so this makes no copies.
  return std::ranges::equal(
      trim_space(first) | std::views::filter(counts_in_name),
      trim_space(second) | std::views::filter(counts_in_name),
      [](char one, char other) { return fold_case(one) == fold_case(other); });
}

std::string_view near_miss(std::string_view name, std::span<const std::string_view> known) {
  const std::string typed = essence(name);
  // A short word may have one typing slip, and a long one two. Any two-letter word is near too many
  // others.
  std::size_t too_far = 1 + (typed.size() >= 3 ? 1 : 0) + (typed.size() >= 8 ? 1 : 0);
  std::string_view nearest;
  for (const std::string_view candidate : known) {
    const std::string meant = essence(candidate);
    if (typed.size() >= meant.size() + too_far) continue;
    if (const std::size_t distance = edit_distance(typed, meant);
        distance < too_far && (distance == 0 || !is_other_model(name, candidate))) {
      too_far = distance;
      nearest = candidate;
    }
  }
  return nearest;
}

std::size_t choose_name(const Field& field, std::span<const std::string_view> known) {
  for (std::size_t index = 0; index < known.size(); ++index) {
    if (same_name(field.text, known[index])) return index;
  }
  if (const std::string_view nearest = near_miss(field.text, known); !nearest.empty()) {
    field.refuse("is not known", fmt::format("did you mean \"{}\"?", nearest));
  }
  std::string list;
  for (const std::string_view name : known) list.append(list.empty() ? "" : ", ").append(name);
  field.refuse("is not known", "choose one of: " + list);
}

}  // namespace astra
