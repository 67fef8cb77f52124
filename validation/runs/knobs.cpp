#include "validation/runs/knobs.hpp"

#include <array>

#include <fmt/core.h>

#include "astra_core/ids.hpp"

namespace astra::runs {
namespace {

using enum Knob::Scale;

auto& stack_of(auto& settings) { return settings.jobs.front().training.value().plan.stack; }

template <double Efficiency::* Member>
constexpr Knob npu_knob(Knob knob) {
  knob.get = [](const Settings& settings) { return settings.cluster.npu.efficiency.*Member; };
  knob.set = [](Settings& settings, double value) {
    settings.cluster.npu.efficiency.*Member = value;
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

std::span<const Knob> npu_knobs() {
  static constexpr std::array kKnobs{
      npu_knob<&Efficiency::matmul>({"matmul", speed, 0.02, 1, 0.15}),
      npu_knob<&Efficiency::fp8_matmul>({"fp8_matmul", speed, 0.02, 1, 0.15}),
      npu_knob<&Efficiency::attention>({"attention", speed, 0.02, 1, 0.25}),
      npu_knob<&Efficiency::memory>({"memory", speed, 0.02, 1, 0.25}),
      npu_knob<&Efficiency::launch_scale>({"launch_scale", factor, 0.01, 100, 0.3}),
  };
  return kKnobs;
}

std::span<const Knob> stack_knobs() {
  static constexpr std::array kKnobs{
      stack_factor<&Stack::kernel_speed>({"kernel_speed", speed, 0.1, 2, 0.1}),
      stack_factor<&Stack::attention_speed>({"attention_speed", speed, 0.1, 2, 0.4}),
      stack_time<&Stack::launch_time, 1'000'000>({"launch_time", microseconds, 1, 1000, 0.3}),
      stack_factor<&Stack::exchange_traffic>({"exchange_traffic", factor, 0.05, 50, 0.6}),
      stack_time<&Stack::step_overhead, 1000>({"step_overhead", milliseconds, 1, 5000, 1.2, true}),
  };
  return kKnobs;
}

}  // namespace astra::runs
