#include "validation/collectives/calibrate_curves.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "collectives/nccl/model.hpp"
#include "topologies/change_links.hpp"
#include "validation/collectives/curve_fit.hpp"

namespace astra::validation::curves {

using simulation::Cluster;

namespace {

/// A smaller change of a share or a bandwidth, or of any other constant, is noise and is not made.
constexpr double kLeastRateChange = 0.01;
constexpr double kLeastChange = 0.05;
/// One curve cannot tell a hop from the launch, and it is the launch that varies with the host.
constexpr double kHopPriorWeight = 0.15;
/// Nor can it tell a slow link from a slow local copy, and it is the link that varies.
constexpr double kCopyPriorWeight = 0.15;
/// The constants that all systems share rest on many curves already, so their priors weigh more.
constexpr double kSharedPriorFactor = 3;
/// A delay of zero starts from this, since the fit works on logarithms.
constexpr double kLeastDelay = 1e-8;
/// A leave-one-out fit starts from the fit to all curves, and so needs few rounds.
constexpr int kRoundsFromFit = 5;
/// With a mean error beyond this, the cluster is probably not the one that was measured.
constexpr double kPoorFit = 0.25;
/// No cluster is this many times off, on average over a curve. Such times are in another unit.
constexpr double kWildRatio = 100;
/// Only sizes up to this tell a delay from a lack of bandwidth.
constexpr Bytes kSmallSize = 1_MiB;

double to_four_digits(double value) { return std::stod(fmt::format("{:.4g}", value)); }

void add_nccl_knobs(const Cluster& cluster, std::vector<Knob>& knobs) {
  const collectives::CollectivePolicy& policy = cluster.collectives;
  const collectives::nccl::Constants now =
      collectives::nccl::constants_for(collectives::nccl::generation_of(policy, cluster.npu.name),
                                       policy.nccl ? *policy.nccl : collectives::nccl::Tuning{});
  for (std::size_t index = 0; index < collectives::nccl::kConstants.size(); ++index) {
    const collectives::nccl::Constant& constant = collectives::nccl::kConstants[index];
    Knob& knob = knobs.emplace_back(nccl_knob(index, std::max(now.*constant.member, kLeastDelay)));
    if (constant.owner == collectives::nccl::Constant::Owner::all)
      knob.parameter.prior_weight *= kSharedPriorFactor;
    if (constant.member == &collectives::nccl::Constants::hop_delay)
      knob.parameter.prior_weight = kHopPriorWeight;
    if (constant.member == &collectives::nccl::Constants::copy_rate)
      knob.parameter.prior_weight = kCopyPriorWeight;
  }
}

/// A graph's links change together, and the knob is the figure of its first.
void add_link_knobs(const topologies::DimensionSpec& dimension, std::size_t index,
                    bool with_bandwidth, std::vector<Knob>& knobs) {
  const auto& graph = dimension.graph;
  const double latency = to_seconds(graph ? graph->edges[0].latency : dimension.latency);
  if (latency > 0) {
    knobs.push_back({.key = fmt::format("network.{}.latency", dimension.name),
                     // Under NCCL, the model's own delays should explain what they can.
                     .parameter = {.prior = latency,
                                   .least = latency / 100,
                                   .most = latency * 100,
                                   .prior_weight = with_bandwidth ? 0.03 : 0.15},
                     .set =
                         [=](Cluster& cluster, double value) {
                           topologies::change_links(
                               cluster.network.dimensions[index], [&](auto& link) {
                                 link.latency = scaled(link.latency, value / latency);
                               });
                         },
                     .format = [](double value) { return format_time(from_seconds(value)); }});
  }
  if (!with_bandwidth) return;
  const auto rate = static_cast<double>(
      (graph ? graph->edges[0].bandwidth : dimension.bandwidth).bytes_per_second);
  constexpr std::array kRateKeys{"bandwidth", "link_bandwidth", "shared_bandwidth"};
  knobs.push_back(
      {.key = fmt::format("network.{}.{}", dimension.name,
                          kRateKeys[index_of(dimension.bandwidth_of)]),
       .parameter = {.prior = rate, .least = rate / 100, .most = rate, .prior_weight = 0.05},
       .set =
           [=](Cluster& cluster, double value) {
             topologies::change_links(cluster.network.dimensions[index], [&](auto& link) {
               link.bandwidth = collectives::rate_of(
                   static_cast<double>(link.bandwidth.bytes_per_second) * (value / rate));
             });
           },
       .format = [](double value) { return format_bandwidth(collectives::rate_of(value)); }});
}

std::vector<Knob> knobs_for(const UserCurves& user) {
  const Cluster& cluster = user.settings.cluster;
  const bool by_nccl = std::ranges::any_of(user.curves, [&](const Curve& curve) {
    return collectives::nccl::runs(cluster.collectives,
                                   curve.test.collective.value_or(CollectiveKind::all_to_all));
  });
  std::vector<Knob> knobs;
  for (std::size_t index = 0; index < cluster.network.dimensions.size(); ++index) {
    add_link_knobs(cluster.network.dimensions[index], index, !by_nccl, knobs);
  }
  if (by_nccl) {
    add_nccl_knobs(cluster, knobs);
  } else if (const double delay = to_seconds(cluster.collectives.endpoint_delay); delay > 0) {
    knobs.push_back(
        {.key = "collectives.endpoint_delay",
         .parameter =
             {.prior = delay, .least = delay / 100, .most = delay * 1e4, .prior_weight = 0.03},
         .set = [](Cluster& changed,
                   double value) { changed.collectives.endpoint_delay = from_seconds(value); },
         .format = [](double value) { return format_time(from_seconds(value)); }});
  }
  return knobs;
}

/// Fits all the knobs, and then once more those that moved by enough to be believed.
std::vector<double> fit_sparingly(const CurveFit& fitter, CurveFit::Request request) {
  request.start = fitter.fit(request);
  request.held.resize(request.start.size());
  for (std::size_t index = 0; index < request.start.size(); ++index) {
    const Knob& knob = fitter.knobs()[index];
    const bool is_rate = knob.parameter.most == 1 || knob.parameter.most == knob.parameter.prior;
    request.held[index] = std::abs(std::log(request.start[index] / knob.parameter.prior)) <
                          (is_rate ? kLeastRateChange : kLeastChange);
  }
  return fitter.fit(request);
}

void refuse_wild_times(const Curve& curve, const SampleSet& predicted) {
  double mean_residual = 0;
  for (const Sample& sample : predicted.samples) {
    mean_residual +=
        std::abs(std::log(sample.measured / sample.predicted)) / size32(predicted.samples);
  }
  if (mean_residual < std::log(kWildRatio)) return;
  throw InputError{
      curve.where,
      fmt::format("the times of {} are over {} times off the cluster's, too far to fit",
                  predicted.name, kWildRatio),
      "check that time_ns is in nanoseconds, and that --cluster is the one measured"};
}

/// Whether the fit made a delay several times longer with no small size to show it.
bool is_blind_delay(const Knob& knob, double value, std::span<const Curve> curves) {
  const auto has_small = [](const Curve& curve) {
    return std::ranges::min(curve.measured.samples, {}, &Sample::size).size <= kSmallSize;
  };
  return (knob.key.ends_with("delay") || knob.key.ends_with("latency")) &&
         value > 2 * knob.parameter.prior && std::ranges::none_of(curves, has_small);
}

/// Warns of a curve that a link's nominal rate cannot reach, or that is still far from the fit.
void warn_of_misfit(const Calibration& calibration, bool at_limit, Warnings& warnings) {
  for (const SampleSet& curve : calibration.after) {
    const Sample largest = std::ranges::max(curve.samples, {}, &Sample::size);
    const double error = score_of(curve.name, curve.samples).mean;
    if (at_limit && largest.size >= 64_MiB && largest.predicted > 1.1 * largest.measured) {
      warnings.add(WarningCode::poor_fit,
                   fmt::format("{} is faster than the fitted cluster allows; check the bandwidths "
                               "of its network, and the number of ranks",
                               curve.name));
    } else if (error > kPoorFit) {
      warnings.add(
          WarningCode::poor_fit,
          fmt::format(
              "{} is still {:.0f}% off; check the cluster, the collective and the unit of time",
              curve.name, 100 * error));
    }
  }
}

}  // namespace

Calibration calibrate(const UserCurves& user, const OnProgress& progress, Warnings& warnings) {
  const unsigned threads = user.settings.threads;
  Calibration calibration{
      .cluster = user.unsized, .base = base_preset_of(user.settings), .curves = true};
  calibration.before.resize(user.curves.size());
  parallel_for(user.curves.size(), threads, [&](std::size_t index) {
    const Curve& curve = user.curves[index];
    calibration.before[index] = predict(curve, curve.settings);
    refuse_wild_times(curve, calibration.before[index]);
  });
  const CurveFit fitter{user.curves, knobs_for(user), threads, progress};
  const std::vector<double> values =
      fit_sparingly(fitter, {.threads = threads, .progress = progress});

  std::vector<Curve> fitted = user.curves;
  bool at_limit = false;
  for (std::size_t index = 0; index < values.size(); ++index) {
    const Knob& knob = fitter.knobs()[index];
    at_limit = at_limit || values[index] > (1 - kLeastRateChange) * knob.parameter.most;
    const double value = to_four_digits(values[index]);
    if (value == to_four_digits(knob.parameter.prior)) continue;
    calibration.changes.push_back({.key = knob.key,
                                   .before = knob.format(knob.parameter.prior),
                                   .after = knob.format(value)});
    if (is_blind_delay(knob, value, user.curves)) {
      warnings.add(
          WarningCode::poor_fit,
          fmt::format("{} grew to fit large sizes alone, so small collectives may now be far off; "
                      "measure from 8 B",
                      knob.key));
    }
    knob.set(calibration.cluster, value);
    for (Curve& curve : fitted) knob.set(curve.settings.cluster, value);
  }

  calibration.after.resize(fitted.size());
  calibration.leave_one_out.resize(fitted.size() > 1 ? fitted.size() : 0);
  parallel_for(fitted.size(), threads, progress, "leave-one-out fits", [&](std::size_t index) {
    const Curve& curve = user.curves[index];
    calibration.after[index] = predict(curve, fitted[index].settings);
    if (calibration.leave_one_out.empty()) return;
    const std::vector<double> others =
        fitter.fit({.most_rounds = kRoundsFromFit, .start = values, .omitted = index});
    calibration.leave_one_out[index] = predict(curve, fitter.settings_of(index, others));
  });
  warn_of_misfit(calibration, at_limit, warnings);
  return calibration;
}

}  // namespace astra::validation::curves
