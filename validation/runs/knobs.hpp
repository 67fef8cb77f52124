#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "simulation/settings/settings.hpp"

// The settings that step times can be fitted by.

namespace astra::validation::runs {

/// A setting that a fit may change, with its range and the way in which it acts on a step's time.
struct Knob {
  enum class Scale : std::uint8_t {
    speed,         ///< Time falls as it rises.
    factor,        ///< Time rises with it.
    microseconds,  ///< Time rises with it, and its values are in microseconds.
    milliseconds,  ///< Likewise in milliseconds.
  };

  std::string_view key;  ///< A key of a cluster file, or "stack." and a key of a stack.
  Scale scale{};
  double least = 0;
  double most = 0;
  /// Whether it can change the time of a resolved plan; null if it always can. An entry of the
  /// Jacobian costs a simulation, so none is taken where it cannot.
  bool (*acts)(const simulation::Settings&, const workloads::Plan&) = nullptr;
  bool once_a_step = false;  ///< Its cost does not grow with the micro-batches.
  double (*get)(const simulation::Settings&) = nullptr;
  void (*set)(simulation::Settings&, double) = nullptr;

  /// The value as a file has it, to three digits: "61.3 us".
  [[nodiscard]] std::string print(double value) const;
  /// What the value becomes when it is printed and read.
  [[nodiscard]] static double rounded(double value);
};

/// The knob that scales `matmul`, `fp8_matmul` and `attention` together. No file has this key.
constexpr std::string_view kAllKernels = "kernels";

[[nodiscard]] std::span<const Knob> all_knobs();
/// The knob with this key. An unknown key is refused, with the nearest that is known.
[[nodiscard]] const Knob& knob_named(const Field& key);

}  // namespace astra::validation::runs
