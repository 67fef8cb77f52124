#include "simulation/accuracy/accuracy.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "simulation/accuracy/run_errors.hpp"
#include "simulation/settings/presets.hpp"
#include "simulation/settings/sections/sections.hpp"
#include "simulation/settings/stacks.hpp"
#include "workloads/transformer/model.hpp"

namespace astra::simulation {

using workloads::Npu;
using workloads::Plan;

namespace {

// No run was measured under these conditions, so what each adds to a spread is assumed.
constexpr double kUnknownNpuSpread = 0.2;  ///< Such an NPU has no prior of its own either.
constexpr double kOwnStackSpread = 0.1;
constexpr double kConditionSpread = 0.08;
/// For each doubling of the NPUs beyond the largest run.
constexpr double kSpreadOfADoubling = 0.015;
/// For each doubling of a network figure beyond those measured.
constexpr double kSpreadOfNetworkDoubling = 0.04;

/// Measured runs speak for jobs of up to this many times the NPUs of the largest.
constexpr std::uint32_t kValidatedGrowth = 2;
/// They also speak for node sizes and bandwidths within this factor of theirs.
constexpr double kValidatedRange = 2;
/// Their latencies are assumed, and those of real fabrics of their kind are within this factor.
constexpr double kValidatedLatency = 5;
/// The lowest power cap of a measured GPU, as a share of its rated power.
constexpr double kValidatedPowerShare = 0.7;

const Spreads& measured_spreads() {
  static const Spreads spreads = spreads_of(run_errors());
  return spreads;
}

/// What a cause of error adds, if with it the spread is `wider`. Causes add as squares.
double excess(double wider, double narrower) {
  return std::sqrt(std::max((wider * wider) - (narrower * narrower), 0.0));
}

/// How far a job is from what was measured.
struct Distance {
  double spread = 0;
  std::string reason;  ///< The first way in which the job is outside what was measured.

  void widen(double more) { spread = std::hypot(spread, more); }
  void leave(double more, std::string why) {
    widen(more);
    if (reason.empty()) reason = std::move(why);
  }
};

/// The measured preset whose efficiency an NPU has.
struct MeasuredNpu {
  std::string_view preset;  ///< Empty if there is none.
  /// The NPU is that preset, and not a relative with another name or peak rate.
  bool is_itself = false;
};

/// Finds the NPU's measured preset. Of several, it prefers one that was measured with this kind of
/// model.
MeasuredNpu measured_npu(const Npu& npu, bool experts) {
  std::set<std::string_view> measured;
  std::set<std::string_view> of_kind;
  for (const RunError& run : run_errors()) {
    measured.insert(run.npu);
    if (run.experts == experts) of_kind.insert(run.npu);
  }
  // Reading a preset takes longer than all else here, so the one of the NPU's name goes first.
  std::vector<Preset> presets;
  presets.reserve(measured.size());
  for (const std::string_view name : measured) {
    presets.push_back(choose_preset({name}, npu_presets()));
  }
  const std::string line = fmt::format("\nname: {}\n", npu.name);
  std::ranges::stable_partition(presets, [&](const Preset& preset) {
    return preset.text.find(line) != std::string_view::npos;
  });
  Reading reading;
  MeasuredNpu found;
  for (const Preset& preset : presets) {
    const bool has_kind = of_kind.contains(preset.name);
    if (!has_kind && !found.preset.empty()) continue;
    const Npu known = read_npu_preset(scalar(preset.name), reading);
    if (known.efficiency != npu.efficiency) continue;
    found = {preset.name, known.name == npu.name && known.peak_bf16 == npu.peak_bf16 &&
                              known.peak_fp8 == npu.peak_fp8};
    if (has_kind) break;
  }
  return found;
}

/// Widens the interval for conditions that no measured run had.
void add_conditions(const Settings& settings, const Job& job, const Plan& plan,
                    Distance& distance) {
  const topologies::NetworkSpec& network = settings.cluster.network;
  const Npu& npu = settings.cluster.npu;
  const auto conditions = std::to_array<std::pair<bool, std::string_view>>({
      {!network.faults.empty() || !network.timed_faults.empty(),
       "all measured runs were on healthy networks"},
      {settings.jobs.size() > 1 || job.placement != "packed",
       "all measured runs are taken as alone, and packed onto their nodes"},
      {settings.speed_spread > 0 || !settings.slow_npus.empty() || !settings.npu_faults.empty() ||
           plan.expert_imbalance > 0 || plan.expert_skew > 0,
       "the constants were fitted with NPUs of equal speed and load"},
      {job.device_factor() != 1 || job.host_factor() != 1 || job.communication_scale != 1,
       "times or sizes are scaled"},
      {job.timing == Timing::roofline || job.timing == Timing::replay,
       "this timing sets aside the model that was fitted"},
      {!backends::traits_of(settings.backend).fitted || settings.grain != Grain::phases,
       "the constants were fitted with phases on the flow backend"},
      {plan.lora_rank > 0 || plan.local_steps > 1 || plan.offloads(~workloads::kOffloadActivations),
       "no measured run had adapters, local steps, or weights or an optimiser on the host"},
      {npu.full_power() < kValidatedPowerShare * npu.power,
       "no measured NPU was held below 70% of its rated power"},
  });
  for (const auto& [holds, why] : conditions) {
    if (holds) distance.leave(kConditionSpread, std::string{why});
  }
}

void add_scale(std::uint32_t ranks, std::uint32_t largest, std::string_view kind,
               Distance& distance) {
  if (ranks <= largest) return;
  const double more = kSpreadOfADoubling * std::log2(1.0 * ranks / std::max(largest, 1U));
  if (ranks <= kValidatedGrowth * largest) {
    distance.widen(more);
  } else {
    distance.leave(more, fmt::format("the largest measured run of {} had {} NPUs", kind,
                                     format_count(largest)));
  }
}

/// Widens the interval for the ways in which the network differs from those of `runs`.
void add_network(const Settings& settings, std::uint32_t ranks,
                 std::span<const RunError* const> runs, Distance& distance) {
  const NetworkFigures network = figures_of(settings.cluster, ranks);
  const auto has_form = [&](const RunError* run) { return run->network.form == network.form; };
  if (settings.cluster.network.routing != topologies::Routing::spray ||
      std::ranges::none_of(runs, has_form)) {
    distance.leave(kConditionSpread,
                   "the measured runs had this NPU's usual nodes and collectives (NCCL's on "
                   "NVIDIA's GPUs), on a non-blocking network that sprays");
  }
  struct Figure {
    double NetworkFigures::* value;
    std::string_view unit;
    /// The covered range is from `below` times the least measured value to `above` times the
    /// greatest.
    double below;
    double above;
  };
  constexpr std::array kFigures{
      Figure{&NetworkFigures::node_npus, "NPUs in a node", 1 / kValidatedRange, kValidatedRange},
      Figure{&NetworkFigures::node_gigabytes, "GB/s an NPU within a node", 1 / kValidatedRange,
             kValidatedRange},
      Figure{&NetworkFigures::network_gigabytes, "GB/s an NPU between nodes", 1 / kValidatedRange,
             kValidatedRange},
      Figure{&NetworkFigures::latency_us, "us of latency a link", 0, kValidatedLatency}};
  for (const auto& [value, unit, below, above] : kFigures) {
    const double own = network.*value;
    if (own == 0) continue;
    std::vector<double> measured;
    for (const RunError* run : runs) {
      if (run->network.*value > 0) measured.push_back(run->network.*value);
    }
    if (measured.empty()) {
      distance.leave(kConditionSpread, "all measured runs on this NPU were within one node");
      continue;
    }
    const auto [least, most] = std::ranges::minmax(measured);
    const double beyond = std::max(below * least / own, own / (above * most));
    if (beyond <= 1) continue;
    distance.leave(kSpreadOfNetworkDoubling * std::min(1 + std::log2(beyond), 4.0),
                   fmt::format("the network has {:g} {}, and the measured runs had {:g}{}", own,
                               unit, least, least == most ? "" : fmt::format(" to {:g}", most)));
  }
}

/// Adds the errors of those `runs` that are of the job's kind. Returns the NPUs of the largest.
std::uint32_t add_errors(std::span<const RunError* const> runs, bool experts, Accuracy& accuracy) {
  std::set<std::string_view> sources;
  std::uint32_t largest = 0;
  for (const RunError* run : runs) {
    if (run->experts != experts) continue;
    ++accuracy.runs;
    sources.insert(run->publisher);
    largest = std::max(largest, run->npus);
    accuracy.fit_error += std::abs(run->error);
    accuracy.left_out_error += std::abs(run->left_out_error);
    accuracy.worst_left_out_error =
        std::max(accuracy.worst_left_out_error, std::abs(run->left_out_error));
  }
  accuracy.sources = size32(sources);
  accuracy.fit_error /= std::max(accuracy.runs, 1U);
  accuracy.left_out_error /= std::max(accuracy.runs, 1U);
  return largest;
}

/// The distance for an NPU that was calibrated on the user's own runs of this stack.
Distance from_own_runs(const Settings& settings, const Plan& plan, Accuracy& accuracy) {
  const workloads::CalibrationRecord& record = settings.cluster.npu.calibration;
  const Spreads& spreads = measured_spreads();
  accuracy.calibrated = true;
  accuracy.runs = record.runs;
  accuracy.sources = 1;
  accuracy.fit_error = record.error;
  std::map<std::string_view, std::vector<double>> trials;
  for (const RunError& run : run_errors()) {
    if (run.calibrated_error) trials[run.publisher].push_back(std::abs(*run.calibrated_error));
  }
  for (const auto& [source, errors] : trials) {
    for (const double error : errors) {
      accuracy.left_out_error += error / static_cast<double>(errors.size() * trials.size());
      accuracy.worst_left_out_error = std::max(accuracy.worst_left_out_error, error);
    }
  }

  Distance distance{spreads.calibrated};
  // The trials had up to five runs. One alone is taken to remove half of what those do.
  distance.widen(excess(spreads.dense, spreads.calibrated) / std::sqrt(2.0) / record.runs);
  distance.widen(2 * record.error);
  distance.widen(kSpreadOfADoubling *
                 std::max(std::log2(1.0 * plan.ranks() / std::max(record.npus, 1U)), 0.0));
  // Runs within one node say nothing of the network, so only the published ones speak for it.
  const std::uint32_t node = settings.cluster.network.dimensions.front().size;
  if (record.npus <= node && plan.ranks() > node) {
    std::vector<const RunError*> runs;
    runs.reserve(run_errors().size());
    for (const RunError& run : run_errors()) runs.push_back(&run);
    add_network(settings, plan.ranks(), runs, distance);
  }
  return distance;
}

Distance from_published_runs(const Settings& settings, const Plan& plan, bool experts,
                             Accuracy& accuracy) {
  const Spreads& spreads = measured_spreads();
  const double of_new_npu = excess(spreads.new_npu, spreads.dense);
  const MeasuredNpu npu = measured_npu(settings.cluster.npu, experts);
  std::vector<const RunError*> runs;
  for (const RunError& run : run_errors()) {
    if (npu.preset.empty() || run.npu == npu.preset) runs.push_back(&run);
  }

  Distance distance{spreads.dense};
  if (npu.preset.empty()) {
    distance.leave(kUnknownNpuSpread,
                   "the NPU is not one of the presets that were fitted to measured runs");
  } else if (!npu.is_itself) {
    distance.leave(of_new_npu,
                   fmt::format("the NPU has no such runs of its own, and takes the efficiency "
                               "that was fitted for {}",
                               npu.preset));
  } else if (runs.front()->new_npu) {
    distance.widen(of_new_npu);  // One source cannot tell its NPU from its software.
  }
  if (!is_preset_stack(plan.stack)) {
    distance.leave(kOwnStackSpread, "the stack is not one of the fitted presets");
  }
  // Only XLA's collectives use all axes at once.
  if ((plan.stack.framework == workloads::Framework::maxtext) !=
      settings.cluster.npu.library.all_axes) {
    distance.leave(kOwnStackSpread,
                   "all measured runs on TPUs had --stack maxtext, and none on GPUs had");
  }
  const std::uint32_t largest = add_errors(runs, experts, accuracy);
  if (accuracy.runs == 0) {
    distance.leave(kConditionSpread, fmt::format("no {} were measured", accuracy.kind));
  } else {
    add_scale(plan.ranks(), largest, accuracy.kind, distance);
  }
  add_network(settings, plan.ranks(), runs, distance);
  return distance;
}

}  // namespace

TimeRange Accuracy::range(Time step) const {
  const double high = to_seconds(step) * std::exp(spread);
  return {scaled(step, std::exp(-spread)),
          high < to_seconds(Time::max()) / 2 ? from_seconds(high) : Time::max()};
}

Accuracy accuracy_of(const Settings& settings, const Job& job, const workloads::Model& model,
                     const Plan& plan) {
  const Npu& npu = settings.cluster.npu;
  const bool experts = model.expert_layers() > 0;
  Accuracy accuracy{.kind =
                        fmt::format("{} on {}", experts ? "mixtures of experts" : "dense models",
                                    npu.name.empty() ? "this NPU" : npu.name)};
  const bool is_calibrated = npu.calibration.runs > 0 && npu.calibration.stack == plan.stack.name;
  Distance distance = is_calibrated ? from_own_runs(settings, plan, accuracy)
                                    : from_published_runs(settings, plan, experts, accuracy);
  if (npu.calibration.runs > 0 && !is_calibrated) {
    distance.reason = "the NPU was calibrated under another stack, " + npu.calibration.stack;
  }
  if (experts) distance.widen(excess(measured_spreads().experts, measured_spreads().dense));
  add_conditions(settings, job, plan, distance);
  if (!distance.reason.empty()) accuracy = {.outside_because = std::move(distance.reason)};
  accuracy.spread = distance.spread;
  return accuracy;
}

double least_telling_gap() { return std::expm1(measured_spreads().between_plans); }

bool too_close_to_tell(Time first, Time second) {
  const auto [faster, slower] = std::minmax(first, second);
  return to_seconds(slower) < to_seconds(faster) * (1 + least_telling_gap());
}

}  // namespace astra::simulation
