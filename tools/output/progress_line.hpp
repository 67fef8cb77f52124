#pragma once

#include <chrono>
#include <iosfwd>
#include <mutex>
#include <string>
#include <string_view>

namespace astra {

/// One line on a terminal that says how far the work is. It appears after a second, and is wiped
/// at the end.
class ProgressLine {
 public:
  using Clock = std::chrono::steady_clock;

  explicit ProgressLine(std::ostream& terminal, Clock::time_point start = Clock::now());
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  void show(std::string_view work, std::size_t done, std::size_t total,
            Clock::time_point now = Clock::now());

 private:
  std::ostream& terminal_;
  std::mutex guard_;
  Clock::time_point next_;  ///< Nothing is drawn before it.
  bool drawn_ = false;
  // The pace is measured from the first word of the present work, which may be resumed midway.
  std::string work_;
  Clock::time_point began_;
  std::size_t done_at_first_ = 0;
};

}  // namespace astra
