#pragma once

#include <cstdint>
#include <vector>

// Ipopt, for programs whose functions are sums of c x and c / x. The library is loaded at the first
// solve: it brings a dozen others with it, which no other command should wait for or need.

namespace astra::search::bandwidth {

/// factor * x[variable], or factor / x[variable].
struct Term {
  std::uint32_t variable = 0;
  double factor = 0;
  bool reciprocal = false;
};

/// A program to minimise over x >= 0. No variable occurs twice in one list of terms.
struct ReciprocalProgram {
  struct Limit {
    std::vector<Term> terms;
    double most = 0;
    bool equal = false;
  };
  std::uint32_t variables = 0;
  std::vector<Term> objective;
  std::vector<Limit> limits;
};

/// The point at which Ipopt stopped, and its Lagrange multipliers.
struct Iterate {
  std::vector<double> x;
  std::vector<double> multipliers;  ///< By limit.
};

/// Minimises from x = 1, and returns the last iterate whether or not it converged: the caller
/// proves how good it is. Calls on several threads run one at a time.
[[nodiscard]] Iterate minimize(const ReciprocalProgram& program);

}  // namespace astra::search::bandwidth
