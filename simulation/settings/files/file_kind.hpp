#pragma once

#include <cstdint>
#include <string>

#include "simulation/settings/section.hpp"
#include "topologies/network_spec.hpp"

// Opening the files behind settings. One of the wrong kind is named for what it is.

namespace astra {

enum class FileKind : std::uint8_t {
  cluster,
  scenario,
  network,
  system,
  remote_memory,
  logical_dims,
  groups,
  workload,
};

[[nodiscard]] std::string read_input(const std::string& path, FileKind wanted, Reading& reading);
[[nodiscard]] NetworkSpec read_network_input(const std::string& path, Reading& reading);

}  // namespace astra
