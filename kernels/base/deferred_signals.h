#pragma once

#include <csignal>
#include <initializer_list>

namespace pooltune {

// While it lives, Ctrl-C and other requests to end wait, so that they leave nothing half written.
class DeferredSignals {
 public:
  DeferredSignals() {
    sigset_t deferred;
    sigemptyset(&deferred);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&deferred, signal);
    pthread_sigmask(SIG_BLOCK, &deferred, &saved_);
  }
  ~DeferredSignals() { pthread_sigmask(SIG_SETMASK, &saved_, nullptr); }
  DeferredSignals(const DeferredSignals&) = delete;
  DeferredSignals& operator=(const DeferredSignals&) = delete;

 private:
  sigset_t saved_{};
};

}  // namespace pooltune
