#include "collectives/synthesis/trees/pool.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

namespace astra::collectives::synthesis {
namespace {

constexpr double kPoolTolerance = 1e-7;
/// What the program gives up to move everything from trees of the first one's latency to none.
constexpr double kCostOfLatency = 1e-4;
/// A tree with less than this share of its root's data is omitted.
constexpr double kLeastWeight = 1e-5;

/// A pivot visits every entry, and the factors of the basis, which trees fill in.
double pivot_work(double entries, double basis) { return (entries + (basis * basis / 2)) / 25; }

/// A tree's longest latency, with a nanosecond more for each edge so that it is never zero.
double latency_of(const TreeGroup& group, const WayTree& tree) {
  std::vector<double> latency(group.vertices());
  for (const std::uint32_t edge : tree.inward) {
    const Way& way = group.ways[edge];
    latency[way.from] = latency[way.to] + way.latency + 1e-9;
  }
  latency[tree.root] = std::ranges::max(latency);
  for (const std::uint32_t edge : tree.outward) {
    const Way& way = group.ways[edge];
    latency[way.to] = latency[way.from] + way.latency + 1e-9;
  }
  return std::ranges::max(latency);
}

void add_link_times(const TreeProblem& problem, const WayTree& tree, double amount,
                    std::vector<double>& times) {
  for_each_edge(problem, tree, [&](const Way& way, double count) {
    for (const auto& [link, share] : way.links) {
      times[link] += amount * count * share / problem.rates[link];
    }
  });
}

}  // namespace

std::vector<double> link_times(const TreeProblem& problem, std::span<const WeightedTree> trees) {
  std::vector<double> times(problem.rates.size());
  for (const auto& [tree, amount] : trees) add_link_times(problem, tree, amount, times);
  return times;
}

// The program has a row for each link, and one for each root's share or each group's buffer. It
// maximises the times that all of those can be carried in `time`.
TreePool::TreePool(const TreeProblem& problem, double time)
    : problem_{problem}, time_{time}, first_rows_{size32(problem.rates)} {
  for (const TreeGroup& group : problem.groups) {
    first_rows_.push_back(first_rows_.back() + (problem.has_shares() ? group.members : 1));
  }
}

double TreePool::first_work(const TreeProblem& problem, std::span<const WeightedTree> trees) {
  const std::vector<double> times = link_times(problem, trees.first(1));
  const auto entries =
      static_cast<double>(std::ranges::count_if(times, [](double time) { return time > 0; }));
  const auto columns = static_cast<double>(trees.size());
  const auto rows = static_cast<double>(times.size());
  return std::max(columns, rows) * pivot_work(entries * columns, std::min(columns, rows));
}

double TreePool::demand(std::uint32_t group) const {
  return 1.0 / (first_rows_[group + 1] - first_rows_[group]);
}

double TreePool::reduced_gain(const Column& column) const {
  double gain = column.gain;
  for (const auto& [row, factor] : column.entries) gain -= factor * multipliers_[row];
  return gain;
}

bool TreePool::offer(const WayTree& tree) {
  if (trees_.contains(tree)) return false;
  std::vector<double> times(problem_.rates.size());
  add_link_times(problem_, tree, demand(tree.group) / time_, times);
  // The slowest tree sets the time, so latency counts squared.
  const double latency = latency_of(problem_.groups[tree.group], tree);
  if (usual_latency_ == 0) usual_latency_ = latency;
  Column column{.gain = -kCostOfLatency * std::pow(std::min(latency / usual_latency_, 3.0), 2) /
                        (first_rows_.back() - first_rows_.front())};
  for (std::uint32_t link = 0; link < times.size(); ++link) {
    if (times[link] > 0) column.entries.push_back({link, times[link]});
  }
  column.entries.push_back({first_rows_[tree.group] + (problem_.has_shares() ? tree.root : 0), -1});
  if (!multipliers_.empty() && reduced_gain(column) <= kPoolTolerance) return false;
  column.tree = &*trees_.insert(tree).first;
  columns_.push_back(std::move(column));
  return true;
}

void TreePool::restart() {
  const std::size_t rows = first_rows_.back();
  if (!multipliers_.empty()) {
    std::ranges::stable_sort(columns_, std::greater{},
                             [&](const Column& column) { return reduced_gain(column); });
    while (columns_.size() > 2 * rows && reduced_gain(columns_.back()) < -10 * kPoolTolerance) {
      trees_.erase(trees_.find(*columns_.back().tree));
      columns_.pop_back();
    }
  }
  program_.emplace(kPoolTolerance);
  std::vector<LinearProgram::Entry> demands;
  for (std::uint32_t row = 0; row < rows; ++row) {
    const bool is_link = row < first_rows_.front();
    program_->add_row({}, -LinearProgram::kNoLimit, is_link ? 1 : 0);
    if (!is_link) demands.push_back({row, 1});
  }
  program_->add_variable(1, demands);
  handed_over_ = 0;
}

std::optional<TreePool::Division> TreePool::divide(double most_work) {
  if (!program_ || columns_.size() > 8 * std::size_t{first_rows_.back()}) restart();
  double entries = 0;
  for (const Column& column : columns_) entries += static_cast<double>(column.entries.size());
  const double pivot = pivot_work(entries, std::min(size32(columns_), first_rows_.back()));
  for (; handed_over_ < columns_.size(); ++handed_over_) {
    program_->add_variable(columns_[handed_over_].gain, columns_[handed_over_].entries);
  }
  LinearSolution solution =
      program_->maximize(static_cast<int>(std::clamp((most_work - work_) / pivot, 0.0, 1e9)));
  work_ += pivot * (solution.pivots + 1);
  if (solution.status != LinearSolution::Status::optimal || solution.x.front() <= 0) {
    return std::nullopt;
  }
  multipliers_ = std::move(solution.multipliers);

  const auto weight_of = [&](std::size_t column) {
    const double weight = solution.x[column + 1];
    return weight > kLeastWeight * solution.x.front() ? weight : 0;
  };
  std::vector<double> sums(first_rows_.back());
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    sums[columns_[column].entries.back().index] += weight_of(column);
  }
  Division division;
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    if (weight_of(column) == 0) continue;
    const WayTree& tree = *columns_[column].tree;
    const double sum = sums[columns_[column].entries.back().index];
    division.trees.push_back({tree, demand(tree.group) * weight_of(column) / sum});
  }
  const double revenue =
      std::accumulate(multipliers_.begin(), multipliers_.begin() + first_rows_.front(), 0.0);
  for (std::uint32_t link = 0; link < first_rows_.front(); ++link) {
    division.prices.push_back(std::max(multipliers_[link], 0.0) / revenue / problem_.rates[link]);
  }
  return division;
}

}  // namespace astra::collectives::synthesis
