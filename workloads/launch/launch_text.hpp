#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "workloads/launch/launch.hpp"

namespace astra::workloads {

enum class LaunchFormat : std::uint8_t {
  megatron_arguments,
  megatron_log,
  torchtitan,
  // These two are recognised only to be refused.
  megatron_log_tail,
  shell_script
};

/// A launch that has been found, and not yet parsed.
struct LaunchText {
  LaunchFormat format{};
  std::string text;
  std::string source;  ///< The file's name, for messages.
};

/// The launch that a `--workload` is or names; nothing if the workload is of another kind.
[[nodiscard]] std::optional<LaunchText> find_launch(const std::string& workload);

[[nodiscard]] Launch parse_launch(const LaunchText& text, std::uint32_t npus, Warnings& warnings);

}  // namespace astra::workloads
