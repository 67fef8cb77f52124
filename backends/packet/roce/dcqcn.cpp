#include "backends/packet/roce/dcqcn.hpp"

#include <algorithm>

namespace astra::backends {

void Dcqcn::on_mark(Time now, const RoceSettings& settings) {
  catch_up(now, settings);
  if (first_mark_ < Time{}) {
    first_mark_ = alpha_at_ = now;
  } else {
    update_alpha(now, settings);
    is_marked_ = true;
  }
  if (cut_at_ != Time::max()) return;
  // The timer that cuts ticks a nanosecond after alpha's.
  const Time origin = first_mark_ + 1ns;
  const Time period = settings.rate_decrease_interval;
  cut_at_ = origin + (((std::max(now - origin, Time{}) / period) + 1) * period);
}

void Dcqcn::catch_up(Time now, const RoceSettings& settings) {
  while (now >= next_change()) {
    changed_at_ = next_change();
    if (cut_at_ <= raise_at_) {
      cut(settings);
    } else {
      raise(settings);
    }
  }
}

void Dcqcn::update_alpha(Time now, const RoceSettings& settings) {
  const std::int64_t ticks = (now - alpha_at_) / settings.alpha_resume_interval;
  if (ticks == 0) return;
  alpha_at_ += ticks * settings.alpha_resume_interval;
  double decay = 1 - settings.ewma_gain;
  alpha_ = (decay * alpha_) + (is_marked_ ? settings.ewma_gain : 0);
  is_marked_ = false;
  // By squaring, since the library's powers differ between machines.
  for (std::int64_t left = ticks - 1; left > 0; left /= 2, decay *= decay) {
    if (left % 2 == 1) alpha_ *= decay;
  }
}

void Dcqcn::cut(const RoceSettings& settings) {
  update_alpha(cut_at_, settings);
  if (raises_ > 0 || settings.clamp_target_rate) target_ = rate_;
  const double lower = static_cast<double>(rate_.bytes_per_second) * (1 - (alpha_ / 2));
  rate_ = std::max(std::min(settings.min_rate, line_rate_), {static_cast<std::int64_t>(lower)});
  raises_ = 0;
  raise_at_ = cut_at_ + settings.rp_timer;
  cut_at_ = Time::max();
}

void Dcqcn::raise(const RoceSettings& settings) {
  if (raises_ >= settings.fast_recovery_times) {
    const Bandwidth step =
        raises_ == settings.fast_recovery_times ? settings.rate_ai : settings.rate_hai;
    target_.bytes_per_second +=
        std::min(step.bytes_per_second, line_rate_.bytes_per_second - target_.bytes_per_second);
  }
  rate_ = {(rate_.bytes_per_second + target_.bytes_per_second + 1) / 2};
  ++raises_;
  raise_at_ = rate_ == line_rate_ ? Time::max() : raise_at_ + settings.rp_timer;
}

}  // namespace astra::backends
