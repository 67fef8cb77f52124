#pragma once

#include <csignal>
#include <initializer_list>

namespace astra {

/// Puts off, on this thread, the signals that end the program.
class DeferredSignals {
 public:
  DeferredSignals() {
    sigset_t deferred;
    sigemptyset(&deferred);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGXFSZ}) {
      sigaddset(&deferred, signal);
    }
    pthread_sigmask(SIG_BLOCK, &deferred, &before_);
  }
  DeferredSignals(const DeferredSignals&) = delete;
  DeferredSignals& operator=(const DeferredSignals&) = delete;
  ~DeferredSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

}  // namespace astra
