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

/// What a launch says of its job.
struct Launch {
  std::string stack;  ///< The name of the stack preset for its software.
  /// The model has not been checked, since its vocabulary is 0 if only a tokenizer's file has that.
  Model model;
  /// The job's NPUs; 0 if the launch leaves that to whoever starts it.
  std::uint32_t npus = 0;
  bool etp_follows_tp = false;  ///< The launch gives the experts no tensor degree of their own.
  // Maps of a job's settings, such as "plan.tp".
  Value job{.kind = Value::Kind::map};      ///< The settings that every plan for the job shares.
  Value choices{.kind = Value::Kind::map};  ///< The settings that a search for plans decides.
  /// How the job saves checkpoints, as settings such as "forecast.checkpoint". Empty if it saves
  /// none.
  Value checkpoints{.kind = Value::Kind::map};
};

/// Whether a `--workload` has Megatron's arguments in place of a path: "megatron --num-layers 32".
[[nodiscard]] bool is_inline_launch(std::string_view workload);
/// Whether a `--workload` has such arguments, or is a file with a launch.
[[nodiscard]] bool is_launch(const std::string& workload);

/// Batches and shards may depend on `npus`, which are those of the job, or 0 for the launch's own.
/// The warnings name what is not modelled.
[[nodiscard]] Launch read_launch(const std::string& workload, std::uint32_t npus,
                                 Warnings& warnings);

}  // namespace astra::workloads
