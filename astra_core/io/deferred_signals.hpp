#pragma once

#include <algorithm>
#include <array>
#include <csignal>

namespace astra {

/// Puts off, on this thread, the signals that end the program.
class DeferredSignals {
 public:
  DeferredSignals() {
    sigset_t deferred;
    sigemptyset(&deferred);
    for (const int signal : kSignals) sigaddset(&deferred, signal);
    pthread_sigmask(SIG_BLOCK, &deferred, &before_);
  }
  DeferredSignals(const DeferredSignals&) = delete;
  DeferredSignals& operator=(const DeferredSignals&) = delete;
  ~DeferredSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

  /// Whether such a signal is pending, so that long work should tidy up and stop.
  [[nodiscard]] bool has_pending() const {
    sigset_t pending;
    sigpending(&pending);
    return std::ranges::any_of(kSignals, [&](int signal) {
      struct sigaction action{};
      // Under nohup a blocked SIGHUP waits too, though it will be ignored.
      return sigismember(&pending, signal) == 1 && sigismember(&before_, signal) == 0 &&
             sigaction(signal, nullptr, &action) == 0 && action.sa_handler != SIG_IGN;
    });
  }

 private:
  static constexpr std::array kSignals{SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGXFSZ};

  sigset_t before_{};
};

}  // namespace astra
