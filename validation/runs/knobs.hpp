#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "simulation/settings/settings.hpp"

// The constants that step times can be fitted by.

namespace astra::runs {

struct Knob {
  enum class Scale : std::uint8_t {
    speed,         ///< Time falls as it rises.
    factor,        ///< Time rises with it,
    microseconds,  ///< as with these two, whose values are in the unit that they name.
    milliseconds,
  };

  std::string_view key;  ///< In an NPU's `efficiency`, or in a stack.
  Scale scale{};
  double least = 0;
  double most = 0;
  double spread = 0;         ///< Of its logarithm, as expected before any run is seen.
  bool once_a_step = false;  ///< Its cost does not grow with the micro-batches.
  double (*get)(const Settings&) = nullptr;
  void (*set)(Settings&, double) = nullptr;

  /// As a file has it, to three digits: "61.3 us".
  [[nodiscard]] std::string print(double value) const;
  /// What the value becomes when it is printed and read.
  [[nodiscard]] static double rounded(double value);
};

[[nodiscard]] std::span<const Knob> npu_knobs();
[[nodiscard]] std::span<const Knob> stack_knobs();

}  // namespace astra::runs
