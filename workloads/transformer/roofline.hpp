#pragma once

#include <span>

#include "workloads/npu.hpp"
#include "workloads/transformer/member_key.hpp"
#include "workloads/transformer/plan.hpp"

namespace astra {

[[nodiscard]] std::span<const MemberKey<Efficiency>> efficiency_keys();

/// What some kernels cost, run one after another.
struct Work {
  double seconds = 0;
  double flops = 0;
  double bytes = 0;  ///< To and from the NPU's memory.

  friend Work operator+(Work first, Work second) {
    return {first.seconds + second.seconds, first.flops + second.flops, first.bytes + second.bytes};
  }
  friend Work operator*(Work work, double factor) {
    return {work.seconds * factor, work.flops * factor, work.bytes * factor};
  }
};

/// `count` products of a `rows` x `inner` and an `inner` x `columns` matrix, in one kernel.
struct Multiply {
  double rows = 0;
  double columns = 0;
  double inner = 0;
  double count = 1;
  bool fp8 = false;
  double result_bytes = 2;  ///< Memory traffic for each element of the result.
};

/// A kernel takes a fixed overhead, plus the longer of its arithmetic and its memory traffic.
class Roofline {
 public:
  /// Refuses an NPU that does not give the rates which the precision needs.
  Roofline(const Npu& npu, Precision precision);

  [[nodiscard]] Work multiply(const Multiply& shape) const;
  /// Fused attention over sequences of `length` tokens.
  [[nodiscard]] Work attention(double flops, double bytes, double length) const;
  /// An element-wise kernel, which only memory limits.
  [[nodiscard]] Work stream(double bytes) const { return kernel(0, 0, bytes); }
  [[nodiscard]] Work routing() const { return {to_seconds(efficiency_.routing_overhead)}; }

 private:
  [[nodiscard]] Work kernel(double arithmetic_seconds, double flops, double bytes) const;

  Efficiency efficiency_;
  double peak_16_bit_;
  double peak_fp8_;
  double bytes_per_second_;
};

}  // namespace astra
