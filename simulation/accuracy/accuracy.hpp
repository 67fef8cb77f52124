#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "workloads/transformer/model.hpp"
#include "workloads/transformer/plan.hpp"

// How far to trust a model's step. It comes from run-errors.csv, which is written with the fitted
// constants by "astra validate runs --refit", so nothing is simulated to say it.

namespace astra {

struct Job;
struct NetworkSpec;
struct Settings;

/// The part of a network that a job uses.
struct NetworkFigures {
  double node_npus = 0;
  double node_gigabytes = 0;     ///< A second, for each NPU.
  double network_gigabytes = 0;  ///< The same between nodes; 0 if the job has only one.
  double latency_us = 0;         ///< Of its slowest link.
};

/// For a packed job on a network of at most two switched dimensions.
[[nodiscard]] NetworkFigures figures_of(const NetworkSpec& network, std::uint32_t ranks);

/// Of the presets on one measured run. An error is predicted over measured time, less one.
struct RunError {
  std::string run;
  std::string stack;
  std::string npu;  ///< The preset.
  bool experts = false;
  std::uint32_t npus = 0;
  double error = 0;
  double left_out_error = 0;  ///< With constants that were fitted to the other runs.
  NetworkFigures network;
};

[[nodiscard]] std::span<const RunError> run_errors();
/// The text of run-errors.csv.
[[nodiscard]] std::string run_errors_table(std::span<const RunError> errors);

/// A kind of run is dense or has experts, and is on one type of NPU.
struct Accuracy {
  std::uint32_t runs = 0;       ///< Measured ones of its kind; 0 if they do not speak for it.
  std::string outside_because;  ///< Then, why not.
  std::string kind;             ///< "dense models on H100"
  double fit_error = 0;         ///< This and the next are means of absolute errors.
  double left_out_error = 0;
  double worst_left_out_error = 0;
};

/// `plan` is resolved.
[[nodiscard]] Accuracy accuracy_of(const Settings& settings, const Job& job, const Model& model,
                                   const Plan& plan);

}  // namespace astra
