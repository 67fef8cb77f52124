#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "astra_core/units.hpp"
#include "backends/packet/transport_settings.hpp"

namespace astra::backends {

/// NSCC's congestion window, in wire bytes. It grows while the queueing delay is under a target,
/// and shrinks when marks and delay agree that it should.
class NsccWindow {
 public:
  NsccWindow() = default;
  /// `round_trip` is the network's longest, without queues.
  NsccWindow(Bandwidth rate, Time round_trip, Time target, PacketSizes sizes)
      : rate_{static_cast<double>(rate.bytes_per_second) / 1e12},
        round_trip_{round_trip},
        target_{static_cast<double>(target.count())},
        packet_{sizes.full()},
        scale_{rate_ * static_cast<double>(round_trip.count()) / kReferenceBytes},
        payload_scale_{scale_ * sizes.payload} {
    set_base(round_trip);
    window_ = most_;
  }

  [[nodiscard]] bool has_room(std::int64_t size) const { return in_flight_ + size <= window_; }
  /// Whether another packet of this size would fill the window.
  [[nodiscard]] bool is_nearly_full(std::int64_t size) const {
    return in_flight_ + size >= window_;
  }
  void add_in_flight(std::int64_t bytes) { in_flight_ += bytes; }

  /// `bytes` have newly reached the receiver. `sample` is the round trip, if it is known.
  void on_ack(Time now, std::int64_t bytes, bool marked, std::optional<Time> sample) {
    in_flight_ -= bytes;
    batch_ += bytes;
    delivered_ += bytes;
    drained_ += bytes;
    double delay = mean_delay_;
    if (sample) {
      if (*sample < base_) set_base(*sample);
      delay = static_cast<double>((*sample - base_).count());
      // Without a mark, a long delay is taken for one bad path, and not for congestion.
      blend(!marked && delay > target_ ? static_cast<double>(base_.count()) / 4 : delay);
    }
    if (holds(now, marked, delay)) return;
    if (!marked) {
      increase(static_cast<double>(bytes), delay);
    } else if (delay >= target_) {
      decrease(now);
    }
    clamp();
    if (batch_ > 8 * packet_ || now - adjusted_at_ > round_trip_) apply_increase(now);
  }

  void on_nack(Time now, std::int64_t size, Time since_sending) {
    if (since_sending < base_) set_base(since_sending);
    drained_ += size;
    blend(static_cast<double>(round_trip_.count()));
    alarm_ = true;
    if (!holds(now, true, 0)) {
      window_ -= size;
      clamp();
    }
    in_flight_ -= size;
  }

  void on_timeout(std::int64_t size) {
    in_flight_ -= size;
    window_ = std::max(window_ - size, packet_);
  }

  void put_off(Time time) {
    cut_at_ += time;
    adjusted_at_ += time;
    period_end_ += time;
  }

 private:
  /// The gains were chosen for 100 Gb/s and this round trip, and scale with their product.
  static constexpr double kReferenceBytes = 150'000;
  static constexpr double kReferenceRoundTrip = 12e6;
  static constexpr double kCalmDelay = 1e6;

  void set_base(Time base) {
    base_ = base;
    most_ = std::max(
        static_cast<std::int64_t>(1.5 * rate_ * static_cast<double>(base.count()) + 1e-6), packet_);
  }
  void clamp() { window_ = std::clamp(window_, packet_, most_); }
  void blend(double delay) { mean_delay_ = (0.9875 * mean_delay_) + (0.0125 * delay); }

  void increase(double bytes, double delay) {
    if (delay >= target_) {
      saved_ += 5 * payload_scale_ * bytes;
      return;
    }
    calm_ = delay < kCalmDelay ? calm_ + bytes : 0;
    fast_ = delay < kCalmDelay && (fast_ || calm_ > static_cast<double>(window_));
    if (fast_) {
      window_ += static_cast<std::int64_t>(scale_ / 4 * bytes);
    } else {
      saved_ += 4 / kReferenceRoundTrip * payload_scale_ * bytes * (target_ - delay);
    }
  }

  void decrease(Time now) {
    calm_ = 0;
    fast_ = false;
    if (mean_delay_ <= target_ || now - cut_at_ <= base_) return;
    const double factor = std::max(0.5, 1 - (0.8 * (mean_delay_ - target_) / mean_delay_));
    window_ = static_cast<std::int64_t>(static_cast<double>(window_) * factor);
    cut_at_ = now;
  }

  void apply_increase(Time now) {
    window_ += static_cast<std::int64_t>(saved_ / static_cast<double>(window_));
    if (now - adjusted_at_ >= round_trip_) {
      window_ += static_cast<std::int64_t>(0.15 * payload_scale_);
      adjusted_at_ = now;
    }
    saved_ = 0;
    batch_ = 0;
    clamp();
  }

  /// Quick Adapt drops the window to what got through in a period, if that was very little. It
  /// then holds off news that predates the drop.
  bool holds(Time now, bool marked, double delay) {
    bool hold = marked && drained_ < stale_;
    if (!hold && now > period_end_) {
      hold = period_end_ != Time{} && delivered_ < most_ / 8 && (alarm_ || delay > 4 * target_);
      if (hold) {
        window_ = std::max(delivered_, packet_);
        stale_ = in_flight_;
        drained_ = 0;
        alarm_ = false;
      }
      delivered_ = 0;
      period_end_ = now + base_ + Time{static_cast<Time::rep>(target_)};
    }
    if (hold) {
      saved_ = 0;
      batch_ = 0;
    }
    return hold;
  }

  // Rates and delays that are doubles count picoseconds.
  double rate_ = 0;
  Time round_trip_{};
  double target_ = 0;
  std::int64_t packet_ = 0;
  double scale_ = 0;
  double payload_scale_ = 0;

  std::int64_t window_ = 0;
  std::int64_t in_flight_ = 0;
  std::int64_t most_ = 0;
  Time base_{};  ///< The least round trip seen.
  double mean_delay_ = 0;
  double saved_ = 0;  ///< Increase that is yet to be applied, times the window.
  double calm_ = 0;   ///< Bytes acknowledged in a row with hardly any delay.
  std::int64_t batch_ = 0;
  std::int64_t delivered_ = 0;  ///< Bytes acknowledged in Quick Adapt's period.
  std::int64_t drained_ = 0;    ///< Bytes answered since Quick Adapt's last drop.
  std::int64_t stale_ = 0;      ///< Bytes that were in flight at that drop.
  Time cut_at_{};
  Time adjusted_at_{};
  Time period_end_{};
  bool fast_ = false;
  bool alarm_ = false;  ///< A packet has been trimmed.
};

}  // namespace astra::backends
