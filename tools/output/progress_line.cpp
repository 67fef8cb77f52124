#include "tools/output/progress_line.hpp"

#include <cmath>
#include <ostream>

#include <fmt/core.h>

#include "astra_core/quantity.hpp"

namespace astra {
namespace {

constexpr std::string_view kWipeLine = "\r\x1b[K";

std::string time_left(double seconds) {
  if (seconds < 100) return fmt::format("{} s", std::ceil(seconds));
  if (seconds < 6000) return fmt::format("{:.0f} min", seconds / 60);
  return fmt::format("{:.1f} h", seconds / 3600);
}

}  // namespace

ProgressLine::ProgressLine(std::ostream& terminal, Clock::time_point start)
    : terminal_{terminal}, next_{start + 1s} {}

ProgressLine::~ProgressLine() {
  if (drawn_) terminal_ << kWipeLine << std::flush;
}

void ProgressLine::show(std::string_view work, std::size_t done, std::size_t total,
                        Clock::time_point now) {
  const std::lock_guard lock{guard_};
  if (work != work_) {
    work_ = work;
    began_ = now;
    done_at_first_ = done;
  }
  if (now < next_) return;
  next_ = now + 200ms;
  drawn_ = true;
  terminal_ << fmt::format("{}{} of {} {}", kWipeLine,
                           format_count(static_cast<std::int64_t>(done)),
                           format_count(static_cast<std::int64_t>(total)), work);
  if (done > done_at_first_ && done < total) {
    const double each = std::chrono::duration<double>{now - began_}.count() /
                        static_cast<double>(done - done_at_first_);
    terminal_ << fmt::format(", about {} left",
                             time_left(each * static_cast<double>(total - done)));
  }
  terminal_ << std::flush;
}

}  // namespace astra
