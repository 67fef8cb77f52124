#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "astra_core/io/document.hpp"
#include "astra_core/warnings.hpp"
#include "workloads/transformer/model.hpp"

// The files that start a real training job: Megatron-LM's arguments or its log, and torchtitan's
// TOML. A reader turns one into a model and ordinary settings.

namespace astra::workloads {

struct Launch {
  std::string stack;  ///< The preset for its software.
  /// Its vocabulary is 0 if only a tokenizer's file has that, so it has not been checked.
  Model model;
  std::uint32_t npus = 0;       ///< 0 if it leaves that to whoever starts it.
  bool etp_follows_tp = false;  ///< It gives the experts no tensor degree of their own.
  // Maps of a job's settings, such as "plan.tp".
  Value job{.kind = Value::Kind::map};      ///< Those that any plan for the job shares.
  Value choices{.kind = Value::Kind::map};  ///< Those that a search for plans decides.
};

/// Whether a `--workload` has Megatron's arguments in place of a path: "megatron --num-layers 32".
[[nodiscard]] bool is_inline_launch(std::string_view workload);
/// Whether it is that, or a file with a launch.
[[nodiscard]] bool is_launch(const std::string& workload);

/// Batches and shards may depend on `npus`, which are those of the job, or 0 for the launch's own.
/// The warnings name what is not modelled.
[[nodiscard]] Launch read_launch(const std::string& workload, std::uint32_t npus,
                                 Warnings& warnings);

}  // namespace astra::workloads
