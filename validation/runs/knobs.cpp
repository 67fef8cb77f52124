#include "validation/runs/knobs.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include <fmt/core.h>

#include "astra_core/ids.hpp"
#include "collectives/nccl/model.hpp"

namespace astra::validation::runs {

using simulation::Settings;
using workloads::Plan;
using workloads::Stack;

namespace {

using enum Knob::Scale;

auto& stack_of(auto& settings) { return settings.jobs.front().training.value().plan.stack; }

bool has_fp8_gemms(const Settings& /*settings*/, const Plan& plan) {
  return plan.precision == workloads::Precision::fp8;
}
bool fuses_attention(const Settings& /*settings*/, const Plan& plan) {
  return plan.flash_attention;
}
bool has_pipeline(const Settings& /*settings*/, const Plan& plan) { return plan.pp > 1; }
bool may_block_host(const Settings& /*settings*/, const Plan& plan) {
  return plan.pp > 1 || plan.tp * plan.cp > plan.fast_domain;
}
bool has_power_limit(const Settings& settings, const Plan& /*plan*/) {
  return settings.cluster.npu.full_power() < settings.cluster.npu.power;
}
bool uses_nccl(const Settings& settings, const Plan& /*plan*/) {
  return collectives::nccl::runs_any(settings.cluster.collectives);
}
bool uses_library(const Settings& settings, const Plan& /*plan*/) {
  return !collectives::nccl::runs_all(settings.cluster.collectives);
}
bool uses_nccl_across_nodes(const Settings& settings, const Plan& plan) {
  return uses_nccl(settings, plan) &&
         plan.ranks() > settings.cluster.network.dimensions.front().size;
}

template <double workloads::Efficiency::* Member>
constexpr Knob npu_knob(Knob knob) {
  knob.get = [](const Settings& settings) { return settings.cluster.npu.efficiency.*Member; };
  knob.set = [](Settings& settings, double value) {
    settings.cluster.npu.efficiency.*Member = value;
  };
  return knob;
}

constexpr Knob kernels_knob(Knob knob) {
  knob.get = [](const Settings& /*settings*/) { return 1.0; };
  knob.set = [](Settings& settings, double value) {
    workloads::Efficiency& efficiency = settings.cluster.npu.efficiency;
    for (double* share : {&efficiency.matmul, &efficiency.fp8_matmul, &efficiency.attention}) {
      *share = std::min(Knob::rounded(*share * value), 1.0);
    }
  };
  return knob;
}

constexpr Knob library_knob(Knob knob) {
  knob.get = [](const Settings& settings) { return settings.cluster.npu.library.efficiency; };
  knob.set = [](Settings& settings, double value) {
    settings.cluster.npu.library.efficiency = value;
  };
  return knob;
}

collectives::nccl::Tuning tuning_in(const Settings& settings) {
  const collectives::CollectivePolicy& policy = settings.cluster.collectives;
  return policy.nccl ? *policy.nccl : collectives::nccl::Tuning{};
}

template <double collectives::nccl::Constants::* Member>
constexpr Knob link_share(Knob knob) {
  knob.get = [](const Settings& settings) {
    const simulation::Cluster& cluster = settings.cluster;
    return collectives::nccl::constants_for(
               collectives::nccl::generation_of(cluster.collectives, cluster.npu.name),
               tuning_in(settings)).*
           Member;
  };
  knob.set = [](Settings& settings, double value) {
    collectives::nccl::Tuning tuning = tuning_in(settings);
    const auto row = std::ranges::find(collectives::nccl::kConstants, Member,
                                       &collectives::nccl::Constant::member);
    tuning.values[static_cast<std::size_t>(row - collectives::nccl::kConstants.begin())] = value;
    settings.cluster.collectives.nccl = std::make_shared<const collectives::nccl::Tuning>(tuning);
  };
  return knob;
}

template <double Stack::* Member>
constexpr Knob stack_factor(Knob knob) {
  knob.get = [](const Settings& settings) { return stack_of(settings).*Member; };
  knob.set = [](Settings& settings, double value) { stack_of(settings).*Member = value; };
  return knob;
}

template <Time Stack::* Member, int PerSecond>
constexpr Knob stack_time(Knob knob) {
  knob.get = [](const Settings& settings) {
    return to_seconds(stack_of(settings).*Member) * PerSecond;
  };
  knob.set = [](Settings& settings, double value) {
    stack_of(settings).*Member = from_seconds(value / PerSecond);
  };
  return knob;
}

}  // namespace

std::string Knob::print(double value) const {
  constexpr std::array kUnits{"", "", " us", " ms"};
  return fmt::format("{}{}", rounded(value), kUnits[index_of(scale)]);
}

double Knob::rounded(double value) { return parse_number({fmt::format("{:.3g}", value)}); }

std::span<const Knob> all_knobs() {
  using E = workloads::Efficiency;
  using N = collectives::nccl::Constants;
  static constexpr auto kKnobs = std::to_array<Knob>({
      npu_knob<&E::matmul>(
          {.key = "npu.efficiency.matmul", .scale = speed, .least = 0.02, .most = 1}),
      npu_knob<&E::fp8_matmul>({.key = "npu.efficiency.fp8_matmul",
                                .scale = speed,
                                .least = 0.02,
                                .most = 1,
                                .acts = has_fp8_gemms}),
      npu_knob<&E::attention>({.key = "npu.efficiency.attention",
                               .scale = speed,
                               .least = 0.02,
                               .most = 1,
                               .acts = fuses_attention}),
      npu_knob<&E::memory>(
          {.key = "npu.efficiency.memory", .scale = speed, .least = 0.02, .most = 1}),
      npu_knob<&E::launch_scale>(
          {.key = "npu.efficiency.launch_scale", .scale = factor, .least = 0.01, .most = 100}),
      npu_knob<&E::overhead_scale>({.key = "npu.efficiency.overhead_scale",
                                    .scale = factor,
                                    .least = 0.01,
                                    .most = 1000,
                                    .once_a_step = true}),
      npu_knob<&E::jitter_scale>(
          {.key = "npu.efficiency.jitter_scale", .scale = factor, .least = 0.01, .most = 100}),
      npu_knob<&E::power_exponent>({.key = "npu.efficiency.power_exponent",
                                    .scale = factor,
                                    .least = 0.1,
                                    .most = 1,
                                    .acts = has_power_limit}),
      kernels_knob({.key = kAllKernels, .scale = speed, .least = 0.05, .most = 5}),
      library_knob({.key = "npu.library.efficiency",
                    .scale = speed,
                    .least = 0.02,
                    .most = 1,
                    .acts = uses_library}),
      link_share<&N::nvlink_efficiency>({.key = "collectives.nccl.nvlink_efficiency",
                                         .scale = speed,
                                         .least = 0.02,
                                         .most = 1,
                                         .acts = uses_nccl}),
      link_share<&N::network_efficiency>({.key = "collectives.nccl.network_efficiency",
                                          .scale = speed,
                                          .least = 0.02,
                                          .most = 1,
                                          .acts = uses_nccl_across_nodes}),
      stack_factor<&Stack::attention_speed>({.key = "stack.attention_speed",
                                             .scale = speed,
                                             .least = 0.1,
                                             .most = 2,
                                             .acts = fuses_attention}),
      stack_time<&Stack::launch_time, 1'000'000>(
          {.key = "stack.launch_time", .scale = microseconds, .least = 1, .most = 1000}),
      stack_factor<&Stack::exchange_traffic>(
          {.key = "stack.exchange_traffic", .scale = factor, .least = 0.05, .most = 50}),
      stack_time<&Stack::step_overhead, 1000>({.key = "stack.step_overhead",
                                               .scale = milliseconds,
                                               .least = 1,
                                               .most = 5000,
                                               .once_a_step = true}),
      stack_time<&Stack::slot_overhead, 1000>({.key = "stack.slot_overhead",
                                               .scale = milliseconds,
                                               .least = 0.01,
                                               .most = 100,
                                               .acts = has_pipeline}),
      stack_time<&Stack::exchange_overhead, 1'000'000>({.key = "stack.exchange_overhead",
                                                        .scale = microseconds,
                                                        .least = 1,
                                                        .most = 10'000,
                                                        .acts = may_block_host}),
      stack_factor<&Stack::jitter>(
          {.key = "stack.jitter", .scale = factor, .least = 1e-4, .most = 0.1}),
  });
  return kKnobs;
}

const Knob& knob_named(const Field& key) {
  std::vector<std::string_view> keys(all_knobs().size());
  std::ranges::transform(all_knobs(), keys.begin(), &Knob::key);
  return all_knobs()[choose_name(key, keys)];
}

}  // namespace astra::validation::runs
