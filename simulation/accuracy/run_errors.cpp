#include "simulation/accuracy/run_errors.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "astra_core/io/csv.hpp"
#include "astra_core/limits.hpp"
#include "astra_core/preset.hpp"
#include "simulation/settings/settings.hpp"

namespace astra::simulation {

using topologies::DimensionSpec;
using topologies::Shape;

std::span<const Preset> accuracy_tables();

namespace {

constexpr double kCoveredShare = 0.9;
/// A difference may go either way, so half of those beyond this share turn an order round.
constexpr double kOrderedShare = 0.8;

std::vector<RunError> read_run_errors() {
  const CsvTable table{accuracy_tables().front().text, "run-errors.csv", {}};
  std::vector<RunError> errors;
  errors.reserve(table.row_count());
  for (std::size_t row = 0; row < table.row_count(); ++row) {
    // The program wrote this table, and every model's result reads it: so cells go by position.
    std::size_t column = 0;
    const auto next = [&] { return table.field(row, column++); };
    const auto count = [&] {
      return static_cast<std::uint32_t>(parse_integer(next(), 0, kMaxNpus));
    };
    const auto error_if_any = [&] {
      const Field ratio = next();
      return ratio.text.empty() ? std::nullopt : std::optional{parse_number(ratio) - 1};
    };
    errors.push_back({.run = std::string{next().text},
                      .publisher = std::string{next().text},
                      .npu = std::string{next().text},
                      .new_npu = count() > 0,
                      .experts = count() > 0,
                      .npus = count(),
                      .job = count(),
                      .error = parse_number(next()) - 1,
                      .left_out_error = parse_number(next()) - 1,
                      .calibrated_error = error_if_any(),
                      .network = {.form = std::string{next().text},
                                  .node_npus = parse_number(next()),
                                  .node_gigabytes = parse_number(next()),
                                  .network_gigabytes = parse_number(next()),
                                  .latency_us = parse_number(next())}});
  }
  return errors;
}

/// "nccl" or "auto". Empty if the kinds of collective differ, or if any is given an algorithm.
std::string_view collectives_form(const collectives::CollectivePolicy& policy) {
  const auto all_are = [&](bool by_nccl) {
    return std::ranges::all_of(policy.kinds, [&](const collectives::KindPolicy& kind) {
      return kind.custom.empty() && !kind.synthesized && kind.names_no_pattern() &&
             kind.by_nccl == by_nccl;
    });
  };
  if (!policy.schedule_files.empty()) return {};
  if (all_are(true)) return "nccl";
  return all_are(false) ? "auto" : "";
}

bool is_full_tree(const DimensionSpec& dimension) {
  return (dimension.shape == Shape::switched || dimension.shape == Shape::fat_tree ||
          dimension.shape == Shape::rail_optimized) &&
         !topologies::is_oversubscribed(dimension) &&
         dimension.bandwidth_of != topologies::BandwidthOf::group;
}

/// Absolute errors by source, so that a source with many runs counts no more than one with few.
class ErrorSizes {
 public:
  void add(const RunError& run, double log_error) {
    by_source_[run.publisher].push_back(std::abs(log_error));
  }

  /// The least size that this share of them do not pass; 0 if there are none.
  [[nodiscard]] double quantile(double share) const {
    std::vector<std::pair<double, double>> weighted;
    for (const auto& [source, sizes] : by_source_) {
      const auto weight = 1 / static_cast<double>(sizes.size() * by_source_.size());
      for (const double size : sizes) weighted.emplace_back(size, weight);
    }
    std::ranges::sort(weighted);
    double below = 0;
    for (const auto& [size, weight] : weighted) {
      below += weight;
      if (below >= share - 1e-9) return size;
    }
    return 0;
  }

 private:
  std::map<std::string_view, std::vector<double>> by_source_;
};

}  // namespace

NetworkFigures figures_of(const Cluster& cluster, std::uint32_t ranks) {
  const std::vector<DimensionSpec>& dimensions = cluster.network.dimensions;
  const DimensionSpec& node = dimensions.front();
  const bool leaves_node = ranks > node.size;
  const DimensionSpec& outermost = leaves_node ? dimensions.back() : node;
  const std::string_view collectives = collectives_form(cluster.collectives);
  const bool is_plain = dimensions.size() <= 2 && !collectives.empty() &&
                        std::ranges::all_of(std::span{dimensions}.subspan(1), is_full_tree) &&
                        !topologies::is_oversubscribed(node);
  const Shape shape = is_full_tree(node) ? Shape::switched : node.shape;
  return {.form = is_plain ? fmt::format("{} {}", name_of(shape, topologies::kShapes), collectives)
                           : "",
          .node_npus = static_cast<double>(node.size),
          .node_gigabytes = gigabytes_per_second(node.bandwidth),
          .network_gigabytes = leaves_node ? gigabytes_per_second(outermost.bandwidth) : 0,
          .latency_us = to_nanoseconds(std::max(node.latency, outermost.latency)) / 1e3};
}

std::span<const RunError> run_errors() {
  static const std::vector<RunError> errors = read_run_errors();
  return errors;
}

std::string run_errors_table(std::span<const RunError> errors) {
  std::string text =
      "run,publisher,npu,new_npu,experts,npus,job,ratio,left_out_ratio,calibrated_ratio,network,"
      "node_npus,node_GBps,network_GBps,latency_us\n";
  for (const RunError& one : errors) {
    const NetworkFigures& network = one.network;
    text += fmt::format(
        "{},{},{},{:d},{:d},{},{},{:.3f},{:.3f},{},{},{:g},{:g},{:g},{:g}\n", csv_cell(one.run),
        csv_cell(one.publisher), one.npu, one.new_npu, one.experts, one.npus, one.job,
        1 + one.error, 1 + one.left_out_error,
        one.calibrated_error ? fmt::format("{:.3f}", 1 + *one.calibrated_error) : "", network.form,
        network.node_npus, network.node_gigabytes, network.network_gigabytes, network.latency_us);
  }
  return text;
}

bool is_quoted(std::string_view run, double error) {
  constexpr double kNear = 0.005;
  const auto quoted = std::ranges::find(run_errors(), run, &RunError::run);
  return quoted != run_errors().end() && std::abs(error - quoted->error) <= kNear;
}

Spreads spreads_of(std::span<const RunError> errors) {
  ErrorSizes dense;
  ErrorSizes experts;
  ErrorSizes new_npu;
  ErrorSizes calibrated;
  ErrorSizes between_plans;
  for (std::size_t index = 0; index < errors.size(); ++index) {
    const RunError& run = errors[index];
    const double residual = std::log1p(run.left_out_error);
    if (run.experts) {
      experts.add(run, residual);
      continue;
    }
    (run.new_npu ? new_npu : dense).add(run, residual);
    if (run.calibrated_error) calibrated.add(run, std::log1p(*run.calibrated_error));
    for (const RunError& other : errors.first(index)) {
      if (other.job == run.job) between_plans.add(run, residual - std::log1p(other.left_out_error));
    }
  }
  const double least = dense.quantile(kCoveredShare);
  return {.dense = least,
          .experts = std::max(experts.quantile(kCoveredShare), least),
          .new_npu = std::max(new_npu.quantile(kCoveredShare), least),
          .calibrated = std::min(calibrated.quantile(kCoveredShare), least),
          .between_plans = between_plans.quantile(kOrderedShare)};
}

}  // namespace astra::simulation
