#include "workloads/transformer/roofline.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "workloads/host_wait.hpp"
#include "workloads/transformer/step/host_costs.hpp"
#include "workloads/transformer/step/jitter.hpp"

namespace astra::workloads {
namespace {

double parse_efficiency(const Field& field) {
  const double share = parse_share(field);
  if (share <= 0 || share > 1) {
    field.refuse("is not a share of a peak rate", "give a value above 0% and at most 100%");
  }
  return share;
}

/// The NPU's clock under its power limit, as a share of that at its rated power. Its memory has a
/// clock of its own.
double clock_share(const Npu& npu) {
  if (npu.power_limit == 0) return 1;
  if (npu.power <= npu.idle_power) {
    throw InputError{{},
                     "the NPU has a power limit, but no rated power above its idle power",
                     "give npu.power, such as 700 W, or leave npu.power_limit out"};
  }
  if (npu.power_limit <= npu.idle_power) {
    throw InputError{{},
                     fmt::format("a power limit of {} W leaves nothing above the NPU's idle {} W",
                                 npu.power_limit, npu.idle_power),
                     "give the limit of one NPU, as nvidia-smi --power-limit takes it"};
  }
  return std::pow((npu.full_power() - npu.idle_power) / (npu.power - npu.idle_power),
                  npu.efficiency.power_exponent);
}

}  // namespace

const Section<Efficiency>& efficiency_keys() {
  static const Section<Efficiency> keys{
      {{"matmul", "The share of the 16-bit peak that a large GEMM sustains"},
       &Efficiency::matmul,
       codec::kNumber<parse_efficiency>},
      {{"fp8_matmul", "The share of the fp8 peak that a large GEMM sustains"},
       &Efficiency::fp8_matmul,
       codec::kNumber<parse_efficiency>},
      {{"attention", "The share of the 16-bit peak that fused attention nears on long sequences"},
       &Efficiency::attention,
       codec::kNumber<parse_efficiency>},
      {{"memory", "The share of the memory bandwidth that a kernel sustains"},
       &Efficiency::memory,
       codec::kNumber<parse_efficiency>},
      {{"tile", "The side of the tiles that a GEMM computes whole"},
       &Efficiency::tile,
       codec::kCount<4096>},
      {{"matmul_ramp", "The inner dimension at which a GEMM runs at half its rate"},
       &Efficiency::matmul_ramp,
       codec::kCount<(1U << 20U), 0>},
      {{"attention_ramp", "The sequence length at which fused attention runs at half its rate"},
       &Efficiency::attention_ramp,
       codec::kCount<(1U << 20U), 0>},
      {{"kernel_overhead", "The time to start a kernel and to drain it"},
       &Efficiency::kernel_overhead,
       codec::long_time},
      {{"routing_overhead", "The time to sort tokens among experts, in each pass of a layer"},
       &Efficiency::routing_overhead,
       codec::long_time},
      {{"launch_scale", "Multiplies the stack's launch_time on this NPU's host"},
       &Efficiency::launch_scale,
       codec::kNumber<parse_number>},
      {{"overhead_scale", "Multiplies the stack's step_overhead on this NPU"},
       &Efficiency::overhead_scale,
       codec::kNumber<parse_number>},
      {{"jitter_scale", "Multiplies the stack's jitter on these NPUs and their hosts"},
       &Efficiency::jitter_scale,
       codec::kNumber<parse_number>},
      {{"power_exponent",
        "Under a power limit, the clock goes as this power of the watts above idle"},
       &Efficiency::power_exponent,
       codec::kNumber<parse_efficiency>},
  };
  return keys;
}

Roofline::Roofline(const Npu& npu, const Plan& plan, std::uint32_t ranks)
    : efficiency_{npu.efficiency},
      peak_16_bit_{plan.precision == Precision::fp16 ? npu.peak_fp16 : npu.peak_bf16},
      peak_fp8_{npu.peak_fp8},
      bytes_per_second_{static_cast<double>(npu.memory_bandwidth.bytes_per_second)},
      launch_seconds_{to_seconds(plan.stack.launch_time) * npu.efficiency.launch_scale},
      exchange_traffic_{plan.stack.exchange_traffic},
      exchange_seconds_{HostCosts{plan, npu}.exchange},
      jitter_share_{jitter_share(plan.stack, npu, ranks)} {
  const auto require = [&](double rate, std::string_view what, std::string_view hint) {
    if (rate > 0) return;
    throw InputError{{},
                     fmt::format("the model's step needs {}, which {} does not have", what,
                                 npu.name.empty() ? "the cluster's NPU" : npu.name),
                     hint};
  };
  constexpr std::string_view kDescribe = "use a --cluster whose npu gives it, such as dgx-h100";
  constexpr std::string_view kUseBf16 = "use --precision bf16, or give the npu that peak";
  require(npu.peak_bf16, "a bf16 peak rate", kDescribe);
  require(bytes_per_second_, "a memory bandwidth", kDescribe);
  require(peak_16_bit_, "an fp16 peak rate", kUseBf16);
  if (plan.precision == Precision::fp8) require(peak_fp8_, "an fp8 peak rate", kUseBf16);
  const double clock = clock_share(npu);
  efficiency_.attention *= plan.stack.attention_speed;
  for (double* share : {&efficiency_.matmul, &efficiency_.fp8_matmul, &efficiency_.attention}) {
    *share = std::min(*share * plan.stack.kernel_speed, 1.0) * clock;
  }
}

Work Roofline::gemm(const Gemm& shape) const {
  const double tile = efficiency_.tile;
  const double tiled = std::ceil(shape.rows / tile) * std::ceil(shape.columns / tile) * tile * tile;
  const double rate =
      shape.fp8 ? peak_fp8_ * efficiency_.fp8_matmul : peak_16_bit_ * efficiency_.matmul;
  const double results = shape.rows * shape.columns;
  const double operands = (shape.rows + shape.columns) * shape.inner * (shape.fp8 ? 1 : 2);
  return kernel(2 * shape.count * tiled * (shape.inner + efficiency_.matmul_ramp) / rate,
                2 * shape.count * results * shape.inner,
                shape.count * (operands + (results * shape.result_bytes)));
}

Work Roofline::attention(double flops, double bytes, double length) const {
  const double share = efficiency_.attention * length / (length + efficiency_.attention_ramp);
  return kernel(flops / (peak_16_bit_ * share), flops, bytes);
}

Work Roofline::comm_copies(double bytes) const {
  const double moved = bytes * exchange_traffic_;
  return {.seconds = moved / (bytes_per_second_ * efficiency_.memory), .bytes = moved};
}

Work Roofline::wait_for_host(Work work) const {
  const double host = work.launches * launch_seconds_;
  Work wait = host_wait(wait_for_launches(work.seconds, host));
  wait.paced_seconds = work.seconds;
  wait.launch_seconds = host;
  return wait;
}

Work Roofline::kernel(double arithmetic_seconds, double flops, double bytes) const {
  const double memory_seconds = bytes / (bytes_per_second_ * efficiency_.memory);
  return {.seconds = to_seconds(efficiency_.kernel_overhead) +
                     std::max(arithmetic_seconds, memory_seconds),
          .flops = flops,
          .bytes = bytes,
          .launches = 1};
}

}  // namespace astra::workloads
