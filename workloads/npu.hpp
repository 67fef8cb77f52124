#pragma once

#include <string>

#include "astra_core/units.hpp"

namespace astra {

/// An accelerator. A rate of zero is unknown.
struct Npu {
  std::string name;
  double peak_bf16 = 0;  ///< Dense FLOP/s. The roofline of a trace uses this one.
  double peak_fp16 = 0;
  double peak_fp8 = 0;
  Bytes memory;
  Bandwidth memory_bandwidth;
  double overlap_loss = 0;  ///< The share of its speed that compute loses beside a collective.
};

}  // namespace astra
