#include "search/sweep/results.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "astra_core/printable.hpp"
#include "simulation/settings/resolve.hpp"

namespace astra::search::sweep {
namespace {

constexpr std::size_t kLongestList = 16;
constexpr std::size_t kLongestWarnings = 1000;

/// A value as a cell, which is empty if no cell can hold it. The text is valid UTF-8, whatever a
/// user's files are called.
std::string cell_text(const Datum& value) {
  using enum Datum::Kind;
  if (value.kind() == text || value.kind() == list) return printable(value.text());
  if (value.kind() == number)
    return std::isfinite(value.number()) ? fmt::format("{}", value.number()) : "";
  return value.kind() == flag || value.kind() == integer ? value.for_programs() : "";
}

/// Of two cells with one name, the first stays.
void add_cell(std::string name, const Datum& value, Results& results) {
  if (std::string text = cell_text(value); !text.empty())
    results.emplace(std::move(name), std::move(text));
}

void add_results(std::span<const Fact> facts, const std::string& prefix, Results& results) {
  for (const Fact& fact : facts) {
    if (!fact.is_data() || fact.role == Fact::Role::detail) continue;
    const std::span<const Datum> items = fact.value.items();
    if (fact.role == Fact::Role::opened) {
      if (items.size() > 1) {
        throw simulation::UsageError{fmt::format("the command gives {} {}, and a point has one row",
                                                 items.size(), fact.label),
                                     "give it a single one, and the list to --vary"};
      }
      add_results((items.empty() ? fact.value : items.front()).members(), prefix, results);
      continue;
    }
    const std::string name = prefix + fact.key;
    add_cell(name, fact.value, results);
    add_results(fact.value.members(), name + '.', results);
    if (items.size() > kLongestList || !std::ranges::all_of(items, &Datum::is_number)) continue;
    for (std::size_t at = 0; at < items.size(); ++at) {
      add_cell(fmt::format("{}.{}", name, at + 1), items[at], results);
    }
  }
}

std::string joined_warnings(const Warnings& warnings) {
  std::string text;
  for (const std::string& warning : warnings.list()) {
    if (!text.empty()) text += kBetweenWarnings;
    if (text.size() > kLongestWarnings) return text + "and more";
    text += printable(warning);
  }
  return text;
}

}  // namespace

Results results_of(std::span<const Fact> facts, const Warnings& warnings,
                   std::span<const std::string> varied) {
  Results flat;
  add_results(facts, "", flat);
  Results results;
  for (auto& [name, text] : flat) {
    const bool is_taken =
        std::ranges::count(varied, name) > 0 || (is_standing_column(name) && name != kTimeColumn);
    results.emplace(is_taken ? "result." + name : name, std::move(text));
  }
  if (std::string text = joined_warnings(warnings); !text.empty()) {
    results.emplace(kWarningsColumn, std::move(text));
  }
  return results;
}

}  // namespace astra::search::sweep
