#include "tools/text/progress_line.hpp"

#include <algorithm>
#include <condition_variable>
#include <ostream>

#include <fmt/core.h>

#include "astra_core/io/deferred_signals.hpp"
#include "astra_core/quantity.hpp"

namespace astra::tools {
namespace {

constexpr std::string_view kWipeLine = "\r\x1b[K";

std::string roughly(std::chrono::duration<double> time) {
  const double seconds = time.count();
  if (seconds < 100) return fmt::format("{:.0f} s", std::max(seconds, 1.0));
  if (seconds < 6000) return fmt::format("{:.0f} min", seconds / 60);
  return fmt::format("{:.1f} h", seconds / 3600);
}

}  // namespace

void Pace::note(std::string_view work, std::size_t done, std::size_t total, Clock::time_point now) {
  last_ = {done, now};
  if (work == work_ && total == total_ && done >= first_.done) return;
  first_ = last_;
  work_ = work;
  total_ = total;
}

std::string Pace::text(Clock::time_point now) const {
  std::string text = "Working for " + roughly(now - start_);
  if (last_.done >= total_) return text;
  text += fmt::format(": {} of {} {}", format_count(static_cast<std::int64_t>(last_.done)),
                      format_count(static_cast<std::int64_t>(total_)), work_);
  if (last_.done == first_.done) return text;
  const auto each = (last_.when - first_.when) / static_cast<double>(last_.done - first_.done);
  return fmt::format("{}, about {} left", text,
                     roughly(each * static_cast<double>(total_ - last_.done)));
}

ProgressLine::ProgressLine(std::ostream& terminal) {
  // The new thread keeps this mask. Otherwise Ctrl-C would reach it while a file is half written.
  const DeferredSignals deferred;
  drawer_ =
      std::jthread{[this, &terminal](const std::stop_token& stop) { draw_until(stop, terminal); }};
}

void ProgressLine::note(std::string_view work, std::size_t done, std::size_t total) {
  const std::lock_guard lock{guard_};
  pace_.note(work, done, total, Pace::Clock::now());
}

void ProgressLine::draw_until(const std::stop_token& stop, std::ostream& terminal) {
  std::condition_variable_any sleeper;
  std::unique_lock lock{guard_};
  const auto ends_within = [&](std::chrono::milliseconds time) {
    return sleeper.wait_for(lock, stop, time, [&] { return stop.stop_requested(); });
  };
  if (ends_within(1s)) return;
  do {
    terminal << kWipeLine << pace_.text(Pace::Clock::now()) << std::flush;
  } while (!ends_within(200ms));
  terminal << kWipeLine << std::flush;
}

}  // namespace astra::tools
