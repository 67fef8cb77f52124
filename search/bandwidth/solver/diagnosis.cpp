#include "search/bandwidth/solver/diagnosis.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "search/bandwidth/solver/vertex.hpp"

namespace astra::search::bandwidth {
namespace {

/// As a share of the form's unit, a bandwidth below this is none.
constexpr double kNoBandwidth = 1e-12;
/// Enough for every subset of 14 constraints. Past this limit, the set that is named is
/// irreducible, but may not be the smallest.
constexpr std::size_t kMostSetsTried = 1U << 14U;

using Choice = std::vector<std::size_t>;

/// Finds a smallest set of constraints that cannot be met, or that starves a dimension.
class Conflicts {
 public:
  explicit Conflicts(const ConvexForm& form) : problem_{form.problem}, rows_{form.split_rows()} {
    for (std::uint32_t dimension = 0; dimension < problem_.size(); ++dimension) {
      if (form.matters(dimension)) busy_.push_back(dimension);
    }
  }

  void refuse_any() const {
    if (busy_.empty()) {
      throw InputError{{},
                       "nothing crosses the network, so every split is as good as another",
                       "give a workload that communicates, over groups of more than one NPU"};
    }
    Choice all(rows_.size());
    std::iota(all.begin(), all.end(), std::size_t{0});
    if (!conflict(all, busy_)) return;

    // Constraints that nothing meets are the plainer fault, so they go first.
    const bool unmet = conflict(all, {});
    const Choice chosen = smallest(all, unmet ? Choice{} : busy_);
    std::string list;
    for (const std::size_t index : chosen) list += "\n    " + problem_.constraints[index].text;
    const std::string_view these = chosen.size() == 1 ? "this constraint" : "these constraints";
    const std::string_view hint = chosen.size() == 1 ? "loosen it" : "loosen or drop one of them";
    if (unmet) {
      throw InputError{
          {}, fmt::format("no bandwidths of zero or more can meet {}:{}", these, list), hint};
    }
    const auto starved = std::ranges::find_if(
        busy_, [&](std::size_t dimension) { return conflict(chosen, {dimension}); });
    throw InputError{
        {},
        fmt::format("{} carries traffic, and gets no bandwidth under {}:{}",
                    problem_.label(starved == busy_.end() ? busy_[0] : *starved), these, list),
        hint};
  }

 private:
  /// Whether no split meets the chosen constraints and gives each of `fed` some bandwidth.
  [[nodiscard]] bool conflict(const Choice& chosen, const Choice& fed) const {
    const std::vector<double> least = unit_vector(problem_.size() + 1, problem_.size());
    std::vector<Row> rows{{.factors = least, .limit = 1}};
    rows.reserve(1 + chosen.size() + fed.size());
    for (const std::size_t index : chosen) rows.push_back(rows_[index]);
    for (const std::size_t dimension : fed) rows.emplace_back(Row{least}).factors[dimension] = -1;
    const Vertex vertex = maximize(least, rows);
    return vertex.status == Vertex::Status::infeasible || vertex.x.back() < kNoBandwidth;
  }

  [[nodiscard]] Choice smallest(const Choice& all, const Choice& fed) const {
    Choice needed = all;
    for (const std::size_t index : all) {
      Choice rest = needed;
      std::erase(rest, index);
      if (conflict(rest, fed)) needed = rest;
    }
    // That set is irreducible, but another may be smaller.
    std::size_t tried = 0;
    for (std::size_t count = 1; count < needed.size(); ++count) {
      std::vector<char> taken(all.size());
      std::fill_n(taken.begin(), count, 1);
      do {
        Choice chosen;
        std::ranges::copy_if(all, std::back_inserter(chosen), [&](auto at) { return taken[at]; });
        if (conflict(chosen, fed)) return chosen;
        if (++tried == kMostSetsTried) return needed;
      } while (std::ranges::prev_permutation(taken).found);
    }
    return needed;
  }

  const Problem& problem_;
  std::vector<Row> rows_;
  Choice busy_;  ///< The dimensions that carry traffic.
};

bool is_unbounded(std::size_t size, std::size_t coordinate, std::span<const Row> rows) {
  return maximize(unit_vector(size, coordinate), rows).status == Vertex::Status::unbounded;
}

void require_floor(const ConvexForm& form) {
  if (!is_unbounded(form.size(), form.size() - 1, form.rows)) return;
  throw InputError{{},
                   "perf-per-cost has no optimum: with no lower limit, time x cost falls all the "
                   "way to a network that costs nothing",
                   "add an equality or a floor, such as --constraint \"total == 500\" or "
                   "\"cost >= 1e6\""};
}

void require_ceilings(const ConvexForm& form) {
  const Problem& problem = form.problem;
  // A price holds a bandwidth back only if some compute does not get faster with it.
  const bool prices_limit = problem.time.has_compute();
  const std::vector<Row> rows = prices_limit ? form.rows : form.split_rows();
  std::vector<std::string> labels;
  std::vector<std::string> symbols;
  for (std::uint32_t dimension = 0; dimension < problem.size(); ++dimension) {
    if (!form.matters(dimension) || !is_unbounded(form.size(), dimension, rows)) continue;
    labels.push_back(problem.label(dimension));
    symbols.push_back(fmt::format("B{}", dimension + 1));
  }
  if (labels.empty()) return;
  throw InputError{
      {},
      fmt::format("{} has no optimum to settle on: {} {} no upper limit, and more never hurts",
                  name_of(problem.objective, kObjectives), fmt::join(labels, ", "),
                  labels.size() == 1 ? "has" : "have"),
      fmt::format("add one, such as --constraint \"{} <= 500\"", fmt::join(symbols, " + "))};
}

}  // namespace

void require_optimum(const ConvexForm& form) {
  Conflicts{form}.refuse_any();
  require_floor(form);
  require_ceilings(form);
}

}  // namespace astra::search::bandwidth
