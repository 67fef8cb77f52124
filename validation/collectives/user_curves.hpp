#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "simulation/settings/resolve.hpp"
#include "validation/collectives/curve.hpp"

namespace astra::validation::curves {

/// One of the inputs of "astra calibrate".
struct MeasuredFile {
  std::string path;
  std::string text;
  std::vector<std::string> profiles;  ///< Its files, if it is a PyTorch profile, which has no text.
};

/// A user's curves, and the cluster that they were measured on.
struct UserCurves {
  simulation::Settings settings;
  simulation::Cluster unsized;  ///< The cluster as it was given, before --npus sized it.
  std::vector<Curve> curves;    ///< Each has those settings, on a network of its own size.
};

/// Reads profiles, nccl-tests logs, and tables of `size_bytes` and `time_ns`.
/// If `options` name no cluster, it is the preset with a log's GPUs. Their count of NPUs, and
/// `test`, are for curves that do not say.
[[nodiscard]] UserCurves read_user_curves(std::span<const MeasuredFile> files,
                                          std::vector<simulation::Option> options,
                                          std::optional<Test> test, Warnings& warnings);

}  // namespace astra::validation::curves
