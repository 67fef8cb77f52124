#pragma once

#include <cstdint>
#include <string>

#include "astra_core/units.hpp"

namespace astra::workloads {

/// How near an NPU's kernels come to its nominal rates. Only a model's step uses these; their keys
/// are `efficiency_keys()` in workloads/transformer/roofline.hpp.
struct Efficiency {
  double matmul = 0.65;      ///< The share of the 16-bit peak that a large GEMM sustains.
  double fp8_matmul = 0.55;  ///< The share of the fp8 peak that a large fp8 GEMM sustains.
  /// The share of the 16-bit peak that fused attention nears on long sequences.
  double attention = 0.5;
  double memory = 0.7;  ///< The share of the memory bandwidth that a kernel sustains.
  /// The side of the square tiles in which a GEMM computes its result.
  std::uint32_t tile = 128;
  /// The inner dimension at which a GEMM runs at half its rate.
  std::uint32_t matmul_ramp = 128;
  /// The sequence length at which fused attention runs at half its rate.
  std::uint32_t attention_ramp = 512;
  Time kernel_overhead = 5us;  ///< The time to start a kernel and to drain it.
  /// The time to sort tokens among experts, in each pass of a layer.
  Time routing_overhead = 300us;
  double launch_scale = 1;    ///< Multiplies the stack's `launch_time` on this NPU's host.
  double overhead_scale = 1;  ///< Multiplies the stack's `step_overhead`.
  double jitter_scale = 1;    ///< Multiplies the stack's `jitter`.
  /// Under a power limit, the clock goes as this power of the watts above idle.
  double power_exponent = 0.333;
  friend bool operator==(const Efficiency&, const Efficiency&) = default;
};

/// What the NPU's own library, such as XLA's or RCCL, adds to collectives and sends that the NCCL
/// model does not run.
struct CollectiveLibrary {
  double efficiency = 1;  ///< The share of a link's rate that is payload.
  Time launch{};          ///< The time to start and end a collective or a send.
  bool all_axes = false;  ///< A collective's chunks start on different axes of a torus.
  friend bool operator==(const CollectiveLibrary&, const CollectiveLibrary&) = default;
};

/// The user's own runs that an NPU's efficiency was fitted to. They narrow a prediction's range.
struct CalibrationRecord {
  std::uint32_t runs = 0;
  std::uint32_t npus = 0;  ///< The NPUs of the largest run.
  double error = 0;        ///< The mean error that the fit left, as a share.
  std::string stack;
  friend bool operator==(const CalibrationRecord&, const CalibrationRecord&) = default;
};

/// An accelerator. A rate, a size or a power of zero is unknown.
struct Npu {
  std::string name;
  double peak_bf16 = 0;  ///< The peak in dense FLOP/s. The roofline of a trace uses this one.
  double peak_fp16 = 0;
  double peak_fp8 = 0;
  Bytes memory;
  Bandwidth memory_bandwidth;
  double overlap_loss = 0;  ///< The share of its speed that compute loses beside a collective.
  double power = 0;         ///< The watts that it is rated to draw at full load.
  double idle_power = 0;
  double power_limit = 0;           ///< The watts that it is held to; 0 for no limit.
  Bandwidth host_bandwidth;         ///< The rate of its link to the host, one way.
  Bytes host_memory;                ///< Its share of its host's memory.
  Bandwidth host_memory_bandwidth;  ///< Its share of that memory's bandwidth.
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
