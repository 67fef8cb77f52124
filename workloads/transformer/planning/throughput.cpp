#include "workloads/transformer/planning/throughput.hpp"

namespace astra::workloads {

Throughput throughput(const Model& model, const Plan& plan, const Npu& npu, Time step) {
  const double tokens = 1.0 * plan.global_batch * plan.seq_len;
  const double flops = tokens * flops_per_token(model, plan.seq_len);
  const double npu_seconds = to_seconds(step) * plan.ranks();
  return {.tokens_per_second = tokens / to_seconds(step),
          .tokens_per_second_per_npu = tokens / npu_seconds,
          .flops_per_second_per_npu = flops / npu_seconds,
          .mfu = flops / npu_seconds / npu.peak_bf16};
}

}  // namespace astra::workloads
