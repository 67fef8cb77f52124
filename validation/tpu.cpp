#include <algorithm>

#include <fmt/core.h>

#include "astra_core/limits.hpp"
#include "simulation/collective_timing.hpp"
#include "simulation/settings/resolve.hpp"
#include "validation/suite.hpp"

namespace astra::validation {

using simulation::Settings;

namespace {

/// A curve's error may pass ASTRA-sim's on it by this much. Both the hardware's and ASTRA-sim's
/// points were read off a chart, each with an uncertainty of about 0.5%.
constexpr double kChartUncertainty = 0.01;
/// The v5e's link rate. The source of the TPU7x's times gives no rate, and counts each byte twice.
constexpr Bandwidth kLaterTpuLink = 45_GBps;

double tpu_seconds(const Settings& settings, CollectiveKind kind, Bytes size) {
  return to_seconds(simulation::time_collective(settings, kind, {&size, 1}, {}).rows.front().time);
}

Comparison compare_tpu_shapes(const CsvTable& table) {
  Comparison comparison{
      .key = "tpu_shapes",
      .title = "TPU v3 collectives",
      .remark =
          "Predictions, on links of 80 GB/s and 1 us. The published curves are divided by "
          "their own largest time, so they test the shape alone, and not the bandwidth. "
          "A limit is ASTRA-sim's own error, and one point for the reading of the charts.",
      .quantity = Comparison::Quantity::relative_time,
      .curves = true,
      .peer = "ASTRA-sim"};

  for (std::size_t row = 0; row < table.row_count(); ++row) {
    const CsvRow cells{table, row};
    if (!parse_flag(cells["resolvable"])) continue;
    const std::string_view figure = cells["figure"].text;
    const std::int64_t cores = parse_integer(cells["cores"], 2, kMaxNpus);
    if (cores != 8 && cores != 32) cells["cores"].refuse("has no preset", "give 8 or 32");
    const simulation::Option preset{
        "cluster",
        fmt::format("tpu-v3-{}{}", cores, cores > 8 && figure.ends_with("ring") ? "-ring" : "")};
    const Settings settings = simulation::resolve_settings({&preset, 1});
    const CollectiveKind kind = parse_choice(cells["collective"], kCollectiveKinds);
    const bool gathers = kind == CollectiveKind::all_gather;
    // The figures give the size on one core, and not the gathered one.
    const auto seconds = [&](std::string_view column) {
      const Bytes size{parse_integer(cells[column], 1, std::int64_t{1} << 40)};
      return tpu_seconds(settings, kind, size * (gathers ? cores : 1));
    };
    comparison.set_named(figure).samples.push_back(
        {.size = parse_size(cells["size_bytes"]),
         .measured = parse_measured(cells["hardware"]),
         .predicted = seconds("size_bytes") / seconds("normalised_at_bytes"),
         .peer = parse_number(cells["astra_sim"])});
  }
  for (const SampleSet& curve : comparison.sets) {
    Score& total = comparison.totals.emplace_back(score_of(curve.name, curve.samples));
    total.limit = total.peer.value() + kChartUncertainty;
  }
  return comparison;
}

/// The cluster of a communicator that is a whole slice such as "2x2x1", or else one line of it.
/// Neither wraps around.
Settings later_tpu_group(const Field& slice, std::uint32_t members) {
  std::vector<std::uint32_t> sides;
  double chips = 1;
  for (std::size_t from = 0; from < slice.text.size();) {
    const std::size_t end = std::min(slice.text.find_first_of("xX", from), slice.text.size());
    const Field side{slice.text.substr(from, end - from), slice.name, slice.where};
    const auto length = static_cast<std::uint32_t>(parse_integer(side, 1, kMaxNpus));
    if (length > 1) sides.push_back(length);
    chips *= length;
    from = end + 1;
  }
  const simulation::Option preset{"cluster", "tpu-v4"};
  Settings settings = simulation::resolve_settings({&preset, 1});
  settings.cluster.npu.library = {};  // The library's efficiency was set from these measurements.
  topologies::DimensionSpec& links = settings.cluster.network.dimensions.front();
  links.shape = topologies::Shape::mesh;
  links.size = members;
  links.sides = chips == members ? sides : std::vector{members};
  links.bandwidth = kLaterTpuLink;
  return settings;
}

Comparison compare_tpu_times(const CsvTable& table) {
  Comparison comparison{
      .key = "tpu_times",
      .title = "Later TPUs",
      .remark =
          "A sanity check of absolute times, on lossless links of 45 GB/s and 1 us. That is "
          "the v5e's stated rate. The TPU7x's is not stated, so its curve is no prediction.",
      .curves = true};
  for (std::size_t row = 0; row < table.row_count(); ++row) {
    const CsvRow cells{table, row};
    const auto members =
        static_cast<std::uint32_t>(parse_integer(cells["group_size"], 2, kMaxNpus));
    const Bytes size = parse_size(cells["output_bytes"]);
    comparison.set_named(fmt::format("{}_{}", cells["tpu"].text, cells["collective"].text))
        .samples.push_back(
            {.size = size,
             .measured = 1e-6 * parse_measured(cells["time_us"]),
             .predicted = tpu_seconds(later_tpu_group(cells["slice"], members),
                                      parse_choice(cells["collective"], kCollectiveKinds), size)});
  }
  return comparison;
}

std::vector<Comparison> compare_tpus(SuiteRun& run) {
  std::vector<Comparison> comparisons;
  if (const auto table = run.measurements.table(
          "tpu-v3", {"figure", "cores", "collective", "size_bytes", "normalised_at_bytes",
                     "hardware", "astra_sim", "resolvable"})) {
    comparisons.push_back(compare_tpu_shapes(*table));
  }
  if (const auto table = run.measurements.table(
          "tpu-absolute",
          {"tpu", "slice", "group_size", "collective", "output_bytes", "time_us"})) {
    comparisons.push_back(compare_tpu_times(*table));
  }
  return comparisons;
}

}  // namespace

Suite tpu_suite() { return {.name = "tpu", .compare = compare_tpus}; }

}  // namespace astra::validation
