#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

// The presets' errors on measured runs. They are in run-errors.csv, which is written with the
// fitted constants by "astra validate runs --refit".

namespace astra::simulation {

struct Cluster;

/// The part of a network that a job uses. A node is its innermost dimension, such as a TPU slice.
struct NetworkFigures {
  /// The shape of a node and who runs the collectives: "switch nccl". Empty unless nodes are
  /// joined by a non-blocking tree of switches, and all collectives are left to NCCL or to `auto`.
  std::string form;
  double node_npus = 0;
  double node_gigabytes = 0;  ///< GB/s within a node, for each NPU or link.
  /// GB/s for each NPU between nodes; 0 if the job has one node.
  double network_gigabytes = 0;
  double latency_us = 0;  ///< The latency of the slowest link.
};

/// The figures for a packed job of so many ranks.
[[nodiscard]] NetworkFigures figures_of(const Cluster& cluster, std::uint32_t ranks);

/// The errors on one measured run. An error is the predicted over the measured time, less one.
struct RunError {
  std::string run;
  std::string publisher;
  std::string npu;       ///< The preset.
  bool new_npu = false;  ///< No other source has measured this NPU.
  bool experts = false;
  std::uint32_t npus = 0;
  std::uint32_t job = 0;  ///< Runs with one number are plans of one job.
  double error = 0;
  double left_out_error = 0;  ///< Under leave-one-source-out cross-validation.
  /// The same after calibration on the smallest runs of its family. Empty if it is one of those.
  std::optional<double> calibrated_error;
  NetworkFigures network;
};

[[nodiscard]] std::span<const RunError> run_errors();
/// The text of run-errors.csv.
[[nodiscard]] std::string run_errors_table(std::span<const RunError> errors);
/// Whether the table has the run, with about this error.
[[nodiscard]] bool is_quoted(std::string_view run, double error);

/// Half of the range of ln(time) that holds nine in ten runs, with each source counting alike.
struct Spreads {
  double dense = 0;    ///< Leave-one-source-out, on an NPU that another source has measured.
  double experts = 0;  ///< The same for mixtures of experts.
  double new_npu = 0;  ///< Dense, where the NPU's constants fell back to their priors.
  double calibrated = 0;
  /// The error in the difference between two plans of a job that one case in ten exceeds, in a
  /// given direction.
  double between_plans = 0;
};

[[nodiscard]] Spreads spreads_of(std::span<const RunError> errors);

}  // namespace astra::simulation
