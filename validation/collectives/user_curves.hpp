#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "simulation/settings/resolve.hpp"
#include "validation/collectives/curve.hpp"

namespace astra::validation::curves {

struct MeasuredFile {
  std::string path;
  std::string text;
  std::vector<std::string> profiles;  ///< If it stands for PyTorch profiles, and so has no text.
};

/// A user's curves, and the cluster that they were measured on.
struct UserCurves {
  simulation::Settings settings;
  simulation::Cluster unsized;  ///< Their cluster as it was given, before a count of NPUs sized it.
  std::vector<Curve> curves;    ///< Each has those settings, on a network of its own size.
};

/// Reads profiles, nccl-tests logs, and tables of `size_bytes` and `time_ns`.
/// If `options` name no cluster, it is the preset with a log's GPUs. Their count of NPUs, and
/// `test`, are for curves that do not say.
[[nodiscard]] UserCurves read_user_curves(std::span<const MeasuredFile> files,
                                          std::vector<simulation::Option> options,
                                          std::optional<Test> test, Warnings& warnings);

}  // namespace astra::validation::curves
