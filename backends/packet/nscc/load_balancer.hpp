#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "astra_core/random.hpp"
#include "astra_core/units.hpp"
#include "backends/packet/transport_settings.hpp"

namespace astra::backends {

/// Chooses the entropy of each of a flow's packets, from what became of earlier ones.
class LoadBalancer {
 public:
  /// What became of a packet. The value is the penalty that its entropy earns.
  enum class News : std::uint8_t { good = 0, marked = 1, trimmed = 4, timeout = 15 };

  explicit LoadBalancer(Entropy mode = Entropy::oblivious) : mode_{mode} {}

  [[nodiscard]] std::uint8_t draw(Time now, Random& random) {
    if (mode_ == Entropy::reps) return draw_reps(now, random);
    if (mode_ == Entropy::mixed && fresh_ > 0) return oldest_fresh();
    std::uint8_t entropy = walk(random);
    if (mode_ == Entropy::oblivious || penalties_[entropy] == 0) return entropy;
    --penalties_[entropy];
    for (std::uint32_t skips = 0; skips < kValues; ++skips) {
      entropy = walk(random);
      if (penalties_[entropy] == 0) break;
    }
    return entropy;
  }

  void hear(Time now, std::uint8_t entropy, News news) {
    if (news == News::good) {
      good_[stored_++ % good_.size()] = entropy;
      fresh_ = std::min<std::uint32_t>(fresh_ + 1, mode_ == Entropy::reps ? kReps : good_.size());
      return;
    }
    penalties_[entropy] = static_cast<std::uint8_t>(
        std::min(penalties_[entropy] + static_cast<int>(news), static_cast<int>(News::timeout)));
    if (news == News::timeout && frozen_until_ == Time{} && to_explore_ == 0) {
      frozen_until_ = now + kFrozenFor;
    }
  }

 private:
  static constexpr std::uint32_t kValues = 64;
  static constexpr std::uint32_t kReps = 8;
  static constexpr Time kFrozenFor = 10ms;

  std::uint8_t oldest_fresh() { return good_[(stored_ - fresh_--) % good_.size()]; }

  std::uint8_t walk(Random& random) {
    if (step_ % kValues == 0) mask_ = random.below(kValues);
    return static_cast<std::uint8_t>((step_++ % kValues) ^ mask_);
  }

  /// After a timeout, which may mean a failure, REPS keeps for a while to values that have worked.
  std::uint8_t draw_reps(Time now, Random& random) {
    if (frozen_until_ != Time{} && now > frozen_until_) {
      frozen_until_ = {};
      stored_ = fresh_ = 0;
      to_explore_ = 2 * kReps;
    }
    if (to_explore_ > 0) {
      --to_explore_;
    } else if (fresh_ > 0) {
      return oldest_fresh();
    } else if (frozen_until_ != Time{} && stored_ > 0) {
      return good_[(stored_ - 1 - (step_++ % std::min(stored_, kReps))) % good_.size()];
    }
    return static_cast<std::uint8_t>(random.below(kValues));
  }

  Entropy mode_;
  std::uint32_t step_ = 0;
  std::uint32_t mask_ = 0;
  std::uint32_t stored_ = 0;  ///< How many good values have been heard of.
  std::uint32_t fresh_ = 0;   ///< How many of the latest have not been used again.
  std::uint32_t to_explore_ = 0;
  Time frozen_until_{};
  std::array<std::uint8_t, kValues> penalties_{};
  /// A ring of good values. Each packet that is sent takes one, so few ever wait.
  std::array<std::uint8_t, 128> good_{};
};

}  // namespace astra::backends
