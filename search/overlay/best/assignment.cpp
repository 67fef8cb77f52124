#include "search/overlay/best/assignment.hpp"

#include <algorithm>

#include "astra_core/ids.hpp"

namespace astra::search::overlay {
namespace {

/// A cheapest assignment, with its dual solution. No cost is below the sum of its row's and its
/// column's potentials, and the chosen costs equal that sum.
struct SolvedAssignment {
  std::vector<std::uint32_t> row_of;  ///< By column.
  std::vector<double> row_potential;
  std::vector<double> column_potential;
};

/// The Hungarian method: each row enters by a shortest augmenting path.
SolvedAssignment assign_rows(const Matrix& costs) {
  const std::uint32_t side = costs.side();
  // The row that enters waits in a spare column, numbered `side`.
  SolvedAssignment found{.row_of = std::vector(side + 1, kNone),
                         .row_potential = std::vector<double>(side),
                         .column_potential = std::vector<double>(side + 1)};
  auto& [row_of, row_potential, column_potential] = found;
  std::vector<std::uint32_t> came_from(side);
  for (std::uint32_t entering = 0; entering < side; ++entering) {
    std::vector<double> distance(side + 1, kForbidden);
    std::vector<std::uint8_t> reached(side + 1);
    std::uint32_t column = side;
    row_of[column] = entering;
    distance[column] = 0;
    while (row_of[column] != kNone) {
      reached[column] = 1;
      const double* cost = costs[row_of[column]];
      const double start = distance[column] - row_potential[row_of[column]];
      std::uint32_t nearest = kNone;
      for (std::uint32_t next = 0; next < side; ++next) {
        if (reached[next] != 0) continue;
        if (const double way = start + cost[next] - column_potential[next]; way < distance[next]) {
          distance[next] = way;
          came_from[next] = column;
        }
        if (nearest == kNone || distance[next] < distance[nearest]) nearest = next;
      }
      column = nearest;
    }
    for (std::uint32_t passed = 0; passed <= side; ++passed) {
      if (reached[passed] == 0) continue;
      row_potential[row_of[passed]] += distance[column] - distance[passed];
      column_potential[passed] -= distance[column] - distance[passed];
    }
    for (; column != side; column = came_from[column]) row_of[column] = row_of[came_from[column]];
  }
  return found;
}

/// Floyd and Warshall's algorithm, in place.
void all_shortest_paths(Matrix& distances) {
  const std::uint32_t side = distances.side();
  for (std::uint32_t via = 0; via < side; ++via) {
    const double* onward = distances[via];
    for (std::uint32_t from = 0; from < side; ++from) {
      double* row = distances[from];
      const double first = row[via];
      if (first == kForbidden) continue;
      for (std::uint32_t to = 0; to < side; ++to) row[to] = std::min(row[to], first + onward[to]);
    }
  }
}

}  // namespace

// A row that takes another column displaces that column's row, and so on until one takes the column
// that the first has left. In reduced costs, that chain is a shortest path among rows.
Matrix cheapest_assignments(const Matrix& costs) {
  const std::uint32_t side = costs.side();
  const SolvedAssignment best = assign_rows(costs);
  const auto reduced_cost = [&](std::uint32_t row, std::uint32_t column) {
    return std::max(costs[row][column] - best.row_potential[row] - best.column_potential[column],
                    0.0);
  };
  double least = 0;
  Matrix distances{side};
  for (std::uint32_t column = 0; column < side; ++column) {
    const std::uint32_t holder = best.row_of[column];
    least += costs[holder][column];
    for (std::uint32_t row = 0; row < side; ++row)
      distances[row][holder] = reduced_cost(row, column);
  }
  all_shortest_paths(distances);
  Matrix cheapest{side};
  for (std::uint32_t row = 0; row < side; ++row) {
    for (std::uint32_t column = 0; column < side; ++column) {
      cheapest[row][column] =
          least + reduced_cost(row, column) + distances[best.row_of[column]][row];
    }
  }
  return cheapest;
}

}  // namespace astra::search::overlay
