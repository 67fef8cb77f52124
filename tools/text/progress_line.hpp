#pragma once

#include <chrono>
#include <iosfwd>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>

namespace astra::tools {

/// How far a command is, and how long the rest should take.
class Pace {
 public:
  using Clock = std::chrono::steady_clock;

  explicit Pace(Clock::time_point start) : start_{start} {}

  void note(std::string_view work, std::size_t done, std::size_t total, Clock::time_point now);
  [[nodiscard]] std::string text(Clock::time_point now) const;

 private:
  struct Count {
    std::size_t done = 0;
    Clock::time_point when;
  };
  Clock::time_point start_;
  std::string work_;
  std::size_t total_ = 0;
  Count first_;  ///< The first count of the present work, which may be resumed midway.
  Count last_;
};

/// One line on a terminal, which appears after a second and is wiped at the end. A thread of its
/// own draws it, so it also ticks through work that counts nothing, such as reading a file.
class ProgressLine {
 public:
  explicit ProgressLine(std::ostream& terminal);

  void note(std::string_view work, std::size_t done, std::size_t total);

 private:
  void draw_until(const std::stop_token& stop, std::ostream& terminal);

  std::mutex guard_;
  Pace pace_{Pace::Clock::now()};
  std::jthread drawer_;  ///< The last member, so that it ends before the others.
};

}  // namespace astra::tools
