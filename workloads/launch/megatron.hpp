#pragma once

#include <cstdint>
#include <vector>

#include "workloads/launch/arguments.hpp"
#include "workloads/launch/launch.hpp"

namespace astra::workloads {

/// Turns Megatron's arguments into a model and settings. `given` is from `parse_command_line` or,
/// if it `is_log`, from `parse_logged_arguments`.
[[nodiscard]] Launch read_megatron(const Value& given, bool is_log, std::uint32_t npus,
                                   Warnings& warnings);

// The parts of `read_megatron`.

[[nodiscard]] Model read_megatron_model(const LaunchArguments& arguments, Warnings& warnings);

/// The layers of each chunk of the pipeline, first to last.
[[nodiscard]] std::vector<std::uint32_t> read_megatron_chunks(const LaunchArguments& arguments,
                                                              std::uint32_t layers);

/// How many weights' gradients Megatron reduces together by default.
[[nodiscard]] constexpr std::int64_t megatron_bucket_weights(std::int64_t replicas) {
  return replicas > 40 ? 1'000'000 * replicas : 40'000'000;
}

}  // namespace astra::workloads
