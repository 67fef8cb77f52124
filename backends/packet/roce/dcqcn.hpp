#pragma once

#include <cstdint>

#include "backends/packet/transport_settings.hpp"

namespace astra::backends {

/// The rate that DCQCN gives one flow. Its three timers are not events: their ticks are applied
/// when the rate is next needed, which comes to the same.
class Dcqcn {
 public:
  explicit Dcqcn(Bandwidth line_rate = {})
      : line_rate_{line_rate}, rate_{line_rate}, target_{line_rate} {}

  [[nodiscard]] Bandwidth rate(Time now, const RoceSettings& settings) {
    if (now >= next_change()) catch_up(now, settings);
    return rate_;
  }
  void on_mark(Time now, const RoceSettings& settings);

  [[nodiscard]] Time last_change() const { return changed_at_; }
  [[nodiscard]] Time next_change() const { return cut_at_ < raise_at_ ? cut_at_ : raise_at_; }

 private:
  void catch_up(Time now, const RoceSettings& settings);
  void update_alpha(Time now, const RoceSettings& settings);
  void cut(const RoceSettings& settings);
  void raise(const RoceSettings& settings);

  Bandwidth line_rate_;
  Bandwidth rate_;
  Bandwidth target_;
  Time cut_at_ = Time::max();
  Time raise_at_ = Time::max();
  Time first_mark_{-1};
  Time alpha_at_{};  ///< The last tick that `alpha_` has had.
  Time changed_at_{-1};
  double alpha_ = 1;
  std::uint32_t raises_ = 0;  ///< How many there have been since the last cut.
  bool is_marked_ = false;    ///< A mark has come since `alpha_at_`.
};

}  // namespace astra::backends
