#pragma once

#include <string>

#include "workloads/transformer/model_file.hpp"
#include "workloads/transformer/planning/planner.hpp"

namespace astra::testing {

using namespace workloads;

inline Model preset_model(const std::string& name) {
  Warnings warnings;
  return read_model(name, warnings);
}

/// H100s, eight to a node.
inline Machine h100_machine(std::uint32_t npus) {
  return {{.name = "H100",
           .peak_bf16 = 989e12,
           .peak_fp16 = 989e12,
           .peak_fp8 = 1979e12,
           .memory = 80_GiB,
           .memory_bandwidth = 3350_GBps},
          npus,
          8};
}

inline ResolvedPlan resolve_on(const Model& model, const Plan& request, std::uint32_t npus) {
  Warnings warnings;
  return resolve_plan(model, request, h100_machine(npus), warnings);
}

/// A GPT of 8 layers. One of its layers has 12 x 1024^2 weights in matrices.
inline Model small_gpt() {
  return {.name = "small",
          .layers = 8,
          .hidden = 1024,
          .vocabulary = 4096,
          .dropout = true,
          .heads = 16,
          .rotary = false,
          .gated = false,
          .global_batch = 8,
          .seq_len = 512};
}

}  // namespace astra::testing
