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
  /// Those of its lines that set the plan: "--seq-length 4096", or "training.seq_len = 4096".
  std::vector<std::string> plan_arguments;
  /// Settings that change the step and that the text cannot say, such as "plan.lora_rank=16". Those
  /// of the model come first.
  std::vector<std::string> unsaid;
  std::string stack;  ///< The stack that the text is read with, unless another is given.
};

[[nodiscard]] bool can_write_launch(const Stack& stack);

/// Of a resolved plan whose chunks have `layers`. If the `workload` that it was found for is a file
/// of this framework's, all that the plan does not change is kept. It is nothing unless
/// `can_write_launch`.
[[nodiscard]] std::optional<WrittenLaunch> write_launch(Model model, const Plan& plan,
                                                        std::vector<std::uint32_t> layers,
                                                        const Npu& npu,
                                                        const std::string& workload);

}  // namespace astra::workloads
