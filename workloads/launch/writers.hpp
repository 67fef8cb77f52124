#pragma once

#include <span>

#include "workloads/launch/launch_text.hpp"
#include "workloads/launch/write_launch.hpp"

// The writer of each framework, for `write_launch`.

namespace astra::workloads {

/// A job that is to be written as a launch.
struct LaunchToWrite {
  const Model& model;
  const Plan& plan;
  std::span<const std::uint32_t> layers;  ///< The layers of each chunk.
  /// The launch to revise, if the job came from one of this format.
  const LaunchText* origin = nullptr;
};

[[nodiscard]] WrittenLaunch write_megatron(const LaunchToWrite& job);
[[nodiscard]] WrittenLaunch write_torchtitan(const LaunchToWrite& job);

/// The arguments that describe a model, each with its values.
[[nodiscard]] std::vector<std::string> megatron_model_arguments(const LaunchToWrite& job);
/// Whether Megatron needs a pattern of letters for the model, which then also parts its chunks. In
/// such a pattern, a mixer and a feed-forward part are each a layer.
[[nodiscard]] bool needs_hybrid_pattern(const Model& model);

/// `plan` with all that a launch says of it.
[[nodiscard]] Plan plan_of_launch(const Launch& launch, Plan plan);
/// Whether two models differ only in their names, and in the batch that they suggest.
[[nodiscard]] bool has_same_shape(Model first, const Model& second);

}  // namespace astra::workloads
