#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <vector>

// Linear programs, solved by Clp's simplex method. The library is loaded at the first solve.

namespace astra {

struct LinearSolution {
  enum class Status : std::uint8_t { optimal, infeasible, unbounded, unfinished };

  Status status = Status::optimal;
  double value = 0;
  std::vector<double> x;            ///< The value of each variable; empty if no point is feasible.
  std::vector<double> multipliers;  ///< By row, the dual value: the gain from a unit of its limit.
  int pivots = 0;
};

/// Maximises the sum of each variable times its gain. Variables and rows may be added between
/// solves, and the next solve then starts from the last vertex. Scale the variables and the rows to
/// be near 1. Programs share nothing, so each may be on a thread of its own.
class LinearProgram {
 public:
  static constexpr double kNoLimit = std::numeric_limits<double>::max();

  /// A variable's factor in a row. `index` is that of the variable or of the row, whichever is not
  /// being added, and occurs once in a list.
  struct Entry {
    std::uint32_t index = 0;
    double factor = 0;
  };

  /// A solution may miss a limit, or the optimum, by about `tolerance`.
  explicit LinearProgram(double tolerance = 1e-9) : tolerance_{tolerance} {}

  /// Adds a variable, and returns its index. `rows` has its coefficients in the existing rows.
  std::uint32_t add_variable(double gain, std::span<const Entry> rows = {}, double least = 0,
                             double most = kNoLimit);
  /// Holds the sum of the `terms` between `least`, which may be `-kNoLimit`, and `most`. Returns
  /// the row's index.
  std::uint32_t add_row(std::span<const Entry> terms, double least, double most);

  /// Solves the program. After `most_pivots`, the solver gives up with the status `unfinished` and
  /// no vertex.
  [[nodiscard]] LinearSolution maximize(int most_pivots = std::numeric_limits<int>::max());

 private:
  /// Variables or rows that Clp has not yet been given, in its compressed form.
  struct Pending {
    std::vector<double> least;
    std::vector<double> most;
    std::vector<double> gains;  ///< Empty for rows.
    std::vector<int> starts{0};
    std::vector<int> indices;
    std::vector<double> factors;

    void add(std::span<const Entry> entries, double low, double high);
  };
  struct DeleteModel {
    void operator()(void* model) const;
  };

  void hand_over();

  double tolerance_;
  std::unique_ptr<void, DeleteModel> model_;
  std::uint32_t variables_ = 0;
  std::uint32_t rows_ = 0;
  Pending new_variables_;
  Pending new_rows_;
  bool gained_variables_ = false;  ///< Variables were added since the last solve.
};

}  // namespace astra
