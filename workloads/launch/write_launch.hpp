#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "workloads/npu.hpp"
#include "workloads/transformer/model.hpp"
#include "workloads/transformer/plan.hpp"

namespace astra::workloads {

/// A plan in its framework's own terms.
struct WrittenLaunch {
  std::string framework;  ///< "megatron" or "torchtitan".
  std::string text;       ///< A whole file, of arguments or of TOML, that `--workload` reads.
  /// The lines of `text` that set the plan: "--seq-length 4096", or "training.seq_len = 4096".
  std::vector<std::string> plan_arguments;
  /// Settings that change the step and that the text cannot say, such as "plan.lora_rank=16". Those
  /// of the model come first.
  std::vector<std::string> unsaid;
  std::string stack;  ///< The stack that the text is read with, unless another is given.
};

[[nodiscard]] bool can_write_launch(const Stack& stack);

/// Writes a resolved plan whose chunks have `layers` as a launch, or gives nothing unless
/// `can_write_launch`. If the `workload` that the plan was found for is a file of the same
/// framework, all that the plan does not change is kept.
[[nodiscard]] std::optional<WrittenLaunch> write_launch(Model model, const Plan& plan,
                                                        std::vector<std::uint32_t> layers,
                                                        const Npu& npu,
                                                        const std::string& workload);

}  // namespace astra::workloads
