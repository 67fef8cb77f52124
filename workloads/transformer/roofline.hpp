#pragma once

#include <span>

#include "astra_core/keys/section.hpp"
#include "workloads/npu.hpp"
#include "workloads/transformer/plan.hpp"

namespace astra::workloads {

[[nodiscard]] const Section<Efficiency>& efficiency_keys();

/// What some kernels cost, run one after another.
struct Work {
  double seconds = 0;
  double flops = 0;
  double bytes = 0;      ///< The traffic to and from the NPU's memory.
  double launches = 0;   ///< The kernel launches that the host makes.
  double host_wait = 0;  ///< The part of `seconds` in which the NPU waits for the host.
  // A wait for launches also has the two times that it comes from, so that it can be worked out
  // again at other speeds.
  double paced_seconds = 0;   ///< The time of the kernels of its pass.
  double launch_seconds = 0;  ///< The time that the host takes to launch those.

  friend Work operator+(Work first, Work second) {
    return {.seconds = first.seconds + second.seconds,
            .flops = first.flops + second.flops,
            .bytes = first.bytes + second.bytes,
            .launches = first.launches + second.launches,
            .host_wait = first.host_wait + second.host_wait,
            .paced_seconds = first.paced_seconds + second.paced_seconds,
            .launch_seconds = first.launch_seconds + second.launch_seconds};
  }
  friend Work operator*(Work work, double factor) {
    return {.seconds = work.seconds * factor,
            .flops = work.flops * factor,
            .bytes = work.bytes * factor,
            .launches = work.launches * factor,
            .host_wait = work.host_wait * factor,
            .paced_seconds = work.paced_seconds * factor,
            .launch_seconds = work.launch_seconds * factor};
  }
};

/// Time in which the NPU only waits for its host.
[[nodiscard]] inline Work host_wait(double seconds) {
  return {.seconds = seconds, .host_wait = seconds};
}

/// A GEMM: `count` products of a `rows` x `inner` and an `inner` x `columns` matrix, in one kernel.
struct Gemm {
  double rows = 0;
  double columns = 0;
  double inner = 0;
  double count = 1;
  bool fp8 = false;
  double result_bytes = 2;  ///< Memory traffic for each element of the result.
};

/// Times kernels by the roofline model: a kernel takes a fixed overhead, plus the longer of its
/// arithmetic and its memory traffic.
class Roofline {
 public:
  /// Refuses an NPU that does not give the rates which the plan's precision needs.
  Roofline(const Npu& npu, const Plan& plan) : Roofline{npu, plan, plan.ranks()} {}
  /// The roofline of a job of so many ranks, whatever number the plan has.
  Roofline(const Npu& npu, const Plan& plan, std::uint32_t ranks);

  [[nodiscard]] Work gemm(const Gemm& shape) const;
  /// Fused attention over sequences of `length` tokens.
  [[nodiscard]] Work attention(double flops, double bytes, double length) const;
  /// An element-wise kernel, which only memory limits.
  [[nodiscard]] Work stream(double bytes) const { return kernel(0, 0, bytes); }
  /// Sorting a layer's tokens among its experts, in one pass.
  [[nodiscard]] Work routing() const { return {to_seconds(efficiency_.routing_overhead)}; }
  /// What communicating so many bytes takes from compute: copies, casts and the memory traffic of
  /// its own kernel.
  [[nodiscard]] Work comm_copies(double bytes) const;
  /// How long the device waits for the host to launch this work.
  [[nodiscard]] Work wait_for_host(Work work) const;
  /// How long the device waits for hosts to start so many collectives between nodes.
  [[nodiscard]] Work wait_for_hosts(double collectives) const {
    return host_wait(collectives * exchange_seconds_);
  }
  /// How much longer the slowest NPU of the job is expected to take over this work.
  [[nodiscard]] Work wait_for_slowest(Work work) const { return {work.seconds * jitter_share_}; }

 private:
  [[nodiscard]] Work kernel(double arithmetic_seconds, double flops, double bytes) const;

  Efficiency efficiency_;
  double peak_16_bit_;
  double peak_fp8_;
  double bytes_per_second_;
  double launch_seconds_;
  double exchange_traffic_;
  double exchange_seconds_;
  double jitter_share_;
};

}  // namespace astra::workloads
