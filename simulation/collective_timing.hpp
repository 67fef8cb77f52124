#pragma once

#include <span>
#include <vector>

#include "simulation/result.hpp"

namespace astra {

struct CollectiveTiming {
  Bytes size;
  Time time{};
  double algorithm_bandwidth = 0;  ///< Size over time, in bytes a second.
  double bus_bandwidth = 0;        ///< That, times nccl-tests' factor for the kind.
  Time bound{};  ///< No algorithm can be faster, given the members' bandwidth; zero if unknown.
  CollectiveUse use;
  std::vector<AxisUse> axes;
};

struct CollectiveTimings {
  std::vector<CollectiveTiming> rows;
  std::uint32_t members = 0;
  Grain grain{};
  Warnings warnings;
};

/// Times one collective alone, at each size. `npus` are its members; if empty, those that the
/// settings' first job is placed on.
[[nodiscard]] CollectiveTimings time_collective(const Settings& settings, CollectiveKind kind,
                                                std::span<const Bytes> sizes,
                                                std::span<const NpuId> npus);

}  // namespace astra
