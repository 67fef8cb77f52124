#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "astra_core/units.hpp"

namespace astra {

/// What crossed one direction of a cable.
struct LinkCounters {
  std::string src;
  std::string dst;
  std::uint32_t axis = 0;
  Bandwidth bandwidth;
  double payload_bytes = 0;
  double wire_bytes = 0;  ///< With headers and acknowledgements.

  [[nodiscard]] Time busy() const {
    return from_seconds(wire_bytes / static_cast<double>(bandwidth.bytes_per_second));
  }
};

/// What a backend that chooses its own paths has counted in a run.
struct NetworkCounters {
  std::vector<LinkCounters> links;  ///< Those that carried something.
};

}  // namespace astra
