#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "simulation/settings/settings.hpp"

// The settings that step times can be fitted by.

namespace astra::validation::runs {

struct Knob {
  enum class Scale : std::uint8_t {
    speed,         ///< Time falls as it rises.
    factor,        ///< Time rises with it,
    microseconds,  ///< as with these two, whose values are in the unit that they name.
    milliseconds,
  };

  std::string_view key;  ///< Of a cluster file, or "stack." and a key of a stack.
  Scale scale{};
  double least = 0;
  double most = 0;
  /// Whether it can change the time of a resolved plan; null if it always can. A slope costs a
  /// simulation, so none is taken where it cannot.
  bool (*acts)(const simulation::Settings&, const workloads::Plan&) = nullptr;
  bool once_a_step = false;  ///< Its cost does not grow with the micro-batches.
  double (*get)(const simulation::Settings&) = nullptr;
  void (*set)(simulation::Settings&, double) = nullptr;

  /// As a file has it, to three digits: "61.3 us".
  [[nodiscard]] std::string print(double value) const;
  /// What the value becomes when it is printed and read.
  [[nodiscard]] static double rounded(double value);
};

/// Multiplies the NPU's three shares of its peak, as they stand. It is no key of any file.
constexpr std::string_view kAllKernels = "kernels";

[[nodiscard]] std::span<const Knob> all_knobs();
/// An unknown key is refused with the nearest that is known.
[[nodiscard]] const Knob& knob_named(const Field& key);

}  // namespace astra::validation::runs
