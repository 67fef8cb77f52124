#pragma once

#include <cstdint>
#include <string>

#include "astra_core/units.hpp"

namespace astra {

/// How near an NPU's kernels come to its nominal rates. Only a model's step uses these; their keys
/// are `efficiency_keys()` in workloads/transformer/roofline.hpp.
struct Efficiency {
  double matmul = 0.65;      ///< The share of the 16-bit peak that a large multiply sustains.
  double fp8_matmul = 0.55;  ///< The same, of the fp8 peak.
  double attention = 0.5;    ///< Of the 16-bit peak, for fused attention on long sequences.
  double memory = 0.7;       ///< The share of the memory bandwidth that a kernel sustains.
  std::uint32_t tile = 128;  ///< A multiply computes whole square tiles of its result.
  std::uint32_t matmul_ramp = 128;     ///< The inner dimension at which it runs at half its rate.
  std::uint32_t attention_ramp = 512;  ///< The sequence length at which fused attention does.
  Time kernel_overhead = 5us;          ///< To start a kernel and to drain it.
  Time routing_overhead = 300us;       ///< To sort tokens among experts, in each pass of a layer.
  double launch_scale = 1;             ///< What a launch costs its host, over a stack's figure.
  friend bool operator==(const Efficiency&, const Efficiency&) = default;
};

/// An accelerator. A rate of zero is unknown.
struct Npu {
  std::string name;
  double peak_bf16 = 0;  ///< Dense FLOP/s. The roofline of a trace uses this one.
  double peak_fp16 = 0;
  double peak_fp8 = 0;
  Bytes memory;
  Bandwidth memory_bandwidth;
  double overlap_loss = 0;  ///< The share of its speed that compute loses beside a collective.
  Efficiency efficiency;
  friend bool operator==(const Npu&, const Npu&) = default;
};

}  // namespace astra
