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
  double node_gigabytes = 0;     ///< A second, for each NPU or link.
  double network_gigabytes = 0;  ///< For each NPU between nodes; 0 if the job has only one.
  double latency_us = 0;         ///< Of its slowest link.
};

/// For a packed job.
[[nodiscard]] NetworkFigures figures_of(const Cluster& cluster, std::uint32_t ranks);

/// An error is predicted over measured time, less one.
struct RunError {
  std::string run;
  std::string publisher;
  std::string npu;       ///< The preset.
  bool new_npu = false;  ///< No other source has measured it.
  bool experts = false;
  std::uint32_t npus = 0;
  std::uint32_t job = 0;  ///< Runs with one number are plans of one job.
  double error = 0;
  double left_out_error = 0;  ///< With constants that were fitted to the other sources.
  /// With those, calibrated on the smallest runs of its family. Nothing if it is one of them.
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
  double dense = 0;    ///< With their source left out, on an NPU that another source has measured.
  double experts = 0;  ///< The same for mixtures of experts.
  double new_npu = 0;  ///< Dense, where the NPU's constants fell back to their priors.
  double calibrated = 0;
  /// Of the difference between two plans of a job, which passes it one way in one case of ten.
  double between_plans = 0;
};

[[nodiscard]] Spreads spreads_of(std::span<const RunError> errors);

}  // namespace astra::simulation
