#include "search/sweep/slices.hpp"

#include <algorithm>
#include <map>

#include "astra_core/hash.hpp"

namespace astra::search::sweep {
namespace {

constexpr std::size_t kLevelsKept = 200;
constexpr std::size_t kFactorsCrossed = 6;
constexpr double kDesignsKept = 1500;

std::uint64_t level_hash(std::string_view text) {
  std::uint64_t hash = 0;
  for (const char c : text) hash = mix(hash, static_cast<unsigned char>(c));
  return hash;
}

/// Finds the names that vary, and their levels. Keeping the values with the lowest hashes gives a
/// uniform sample in one pass.
std::vector<Factor> find_factors(const std::string& path) {
  RowReader reader{path};
  const std::vector<std::string> names = reader.layout().heading.varied;
  using FirstSeen = std::pair<std::uint64_t, std::string>;
  std::vector<std::map<std::uint64_t, FirstSeen>> kept(names.size());
  std::vector<bool> sampled(names.size());
  while (const std::optional<Row> row = reader.next()) {
    for (std::size_t column = 0; column < names.size(); ++column) {
      const std::string& value = row->values[column];
      kept[column].try_emplace(level_hash(value), row->point, value);
      if (kept[column].size() <= kLevelsKept) continue;
      kept[column].erase(std::prev(kept[column].end()));
      sampled[column] = true;
    }
  }
  std::vector<Factor> factors;
  for (std::size_t column = 0; column < names.size(); ++column) {
    if (kept[column].size() < 2) continue;
    std::vector<FirstSeen> levels;
    for (const auto& [hash, level] : kept[column]) levels.push_back(level);
    std::ranges::sort(levels);
    Factor& factor = factors.emplace_back(
        Factor{.column = column, .name = names[column], .is_sampled = sampled[column]});
    for (const auto& [point, value] : levels) factor.levels.push_back(value);
    factor.best.resize(levels.size());
  }
  return factors;
}

std::vector<Crossing> empty_crossings(const std::vector<Factor>& factors) {
  std::vector<Crossing> crossings;
  const std::size_t count = std::min(factors.size(), kFactorsCrossed);
  for (std::size_t first = 0; first < count; ++first) {
    for (std::size_t second = first + 1; second < count; ++second) {
      crossings.push_back(
          {.first = first,
           .second = second,
           .best = std::vector(factors[first].levels.size(), factors[second].best)});
    }
  }
  return crossings;
}

bool is_grid(const Crossing& crossing) {
  const auto is_filled = [](const std::optional<double>& cell) { return cell.has_value(); };
  bool has_full_row = false;
  std::vector<int> in_column(crossing.best.front().size());
  for (const auto& row : crossing.best) {
    has_full_row = has_full_row || std::ranges::count_if(row, is_filled) > 1;
    for (std::size_t at = 0; at < row.size(); ++at) in_column[at] += row[at] ? 1 : 0;
  }
  return has_full_row && std::ranges::max(in_column) > 1;
}

}  // namespace

Slices slice_table(const std::string& path, const Digest& digest) {
  Slices slices{.factors = find_factors(path)};
  slices.crossings = empty_crossings(slices.factors);
  RowReader reader{path};
  std::vector<std::optional<std::size_t>> levels(slices.factors.size());
  while (const std::optional<Row> row = reader.next()) {
    if (std::optional<Design> design = Design::of(*row);
        design && uniform(0, row->point) * static_cast<double>(digest.priced) < kDesignsKept) {
      slices.designs.push_back(std::move(*design));
    }
    const std::optional<double> score = digest.goal.score(*row);
    if (!score) continue;
    const auto offer = [&](std::optional<double>& best) {
      if (!best || digest.goal.prefers(*score, *best)) best = score;
    };
    for (std::size_t at = 0; at < levels.size(); ++at) {
      Factor& factor = slices.factors[at];
      const auto level = static_cast<std::size_t>(
          std::ranges::find(factor.levels, row->values[factor.column]) - factor.levels.begin());
      levels[at] = level < factor.levels.size() ? std::optional{level} : std::nullopt;
      if (levels[at]) offer(factor.best[level]);
    }
    for (Crossing& crossing : slices.crossings) {
      const auto first = levels[crossing.first];
      const auto second = levels[crossing.second];
      if (first && second) offer(crossing.best[*first][*second]);
    }
  }
  for (Crossing& crossing : slices.crossings) crossing.is_grid = is_grid(crossing);
  return slices;
}

}  // namespace astra::search::sweep
