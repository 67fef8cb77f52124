#pragma once

#include <cstdint>
#include <string>

#include "astra_core/units.hpp"

namespace astra::workloads {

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
  double overhead_scale = 1;           ///< The same for a step's fixed work.
  double jitter_scale = 1;             ///< The same for the spread among NPUs.
  double power_exponent = 0.333;  ///< Its clock goes as this power of the watts that it may add.
  friend bool operator==(const Efficiency&, const Efficiency&) = default;
};

/// What the NPU's own library, such as XLA's or RCCL, adds to collectives and sends that the NCCL
/// model does not run.
struct CollectiveLibrary {
  double efficiency = 1;  ///< The share of a link's rate that is payload.
  Time launch{};          ///< To start and end each.
  bool all_axes = false;  ///< A collective's chunks start on different axes of a torus.
  friend bool operator==(const CollectiveLibrary&, const CollectiveLibrary&) = default;
};

/// The user's own runs that an NPU's efficiency was fitted to. They narrow a prediction's range.
struct CalibrationRecord {
  std::uint32_t runs = 0;
  std::uint32_t npus = 0;  ///< Of the largest.
  double error = 0;        ///< The mean that the fit left, as a share.
  std::string stack;
  friend bool operator==(const CalibrationRecord&, const CalibrationRecord&) = default;
};

/// An accelerator. A rate, a size or a power of zero is unknown.
struct Npu {
  std::string name;
  double peak_bf16 = 0;  ///< Dense FLOP/s. The roofline of a trace uses this one.
  double peak_fp16 = 0;
  double peak_fp8 = 0;
  Bytes memory;
  Bandwidth memory_bandwidth;
  double overlap_loss = 0;  ///< The share of its speed that compute loses beside a collective.
  double power = 0;         ///< In watts: what it is rated to draw at full load.
  double idle_power = 0;
  double power_limit = 0;           ///< What it is held to; 0 for no limit.
  Bandwidth host_bandwidth;         ///< Of its link to the host, one way.
  Bytes host_memory;                ///< Its share of its host's.
  Bandwidth host_memory_bandwidth;  ///< Likewise.
  Efficiency efficiency;
  CollectiveLibrary library;
  CalibrationRecord calibration;

  /// The most that it draws, in watts.
  [[nodiscard]] double full_power() const {
    return power_limit > 0 && (power_limit < power || power == 0) ? power_limit : power;
  }
  friend bool operator==(const Npu&, const Npu&) = default;
};

}  // namespace astra::workloads
