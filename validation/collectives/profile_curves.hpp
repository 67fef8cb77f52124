#pragma once

#include <string>
#include <vector>

#include "astra_core/collective_kind.hpp"
#include "astra_core/ids.hpp"
#include "astra_core/warnings.hpp"
#include "validation/comparison.hpp"

namespace astra::validation::curves {

/// The times of one kind of collective on communicators of one shape, by rising size.
struct ProfileCurve {
  CollectiveKind kind{};
  std::vector<Rank> ranks;  ///< The ranks of the first such communicator.
  std::vector<Sample> samples;
};

/// The curves that a PyTorch profile measured.
struct ProfileCurves {
  std::string gpu;  ///< Empty if the profile does not name it.
  std::vector<ProfileCurve> curves;
};

/// `paths` are the PyTorch profiles of one run. Refuses those that measured no collective.
[[nodiscard]] ProfileCurves read_profile_curves(const std::vector<std::string>& paths,
                                                const std::string& name, Warnings& warnings);

}  // namespace astra::validation::curves
