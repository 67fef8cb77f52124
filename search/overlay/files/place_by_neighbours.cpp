#include <cmath>
#include <numbers>
#include <set>
#include <vector>

#include <Eigen/SparseCholesky>

#include "search/overlay/files/sites.hpp"

namespace astra::search::overlay {
namespace {

constexpr double kRadiansADegree = std::numbers::pi / 180;

// Means are taken in space, since those of longitudes go wrong across the date line.
Eigen::RowVector3d direction_of(Coordinates place) {
  const double north = place.latitude * kRadiansADegree;
  const double east = place.longitude * kRadiansADegree;
  return {std::cos(north) * std::cos(east), std::cos(north) * std::sin(east), std::sin(north)};
}

Coordinates place_under(double x, double y, double z) {
  return {std::atan2(z, std::hypot(x, y)) / kRadiansADegree, std::atan2(y, x) / kRadiansADegree};
}

}  // namespace

// A neighbour may have no coordinates either, so the means are one linear system: the graph's
// Laplacian, with the placed sites held still.
void place_by_neighbours(LinkedSites& network) {
  std::vector<Site>& sites = network.sites;
  std::set<Arc> arcs;
  for (const CoreLink& link : network.links) {
    if (link.ends.src != link.ends.dst) arcs.insert({link.ends, {link.ends.dst, link.ends.src}});
  }
  const auto count = static_cast<int>(sites.size());
  std::vector<Eigen::Triplet<double, Silo>> entries;
  Eigen::MatrixXd placed_sums = Eigen::MatrixXd::Zero(count, 3);
  for (const auto [silo, neighbour] : arcs) {
    entries.emplace_back(silo, silo, 1);
    if (sites[silo].coordinates) continue;
    if (const std::optional<Coordinates>& place = sites[neighbour].coordinates) {
      placed_sums.row(silo) += direction_of(*place);
    } else {
      entries.emplace_back(silo, neighbour, -1);
    }
  }
  Eigen::SparseMatrix<double> laplacian(count, count);
  laplacian.setFromTriplets(entries.begin(), entries.end());
  const Eigen::SimplicialLDLT<Eigen::SparseMatrix<double>> solver{laplacian};
  const Eigen::MatrixXd means = solver.solve(placed_sums);
  for (Silo silo = 0; silo < sites.size(); ++silo) {
    if (sites[silo].coordinates) continue;
    sites[silo].coordinates = place_under(means(silo, 0), means(silo, 1), means(silo, 2));
  }
}

}  // namespace astra::search::overlay
