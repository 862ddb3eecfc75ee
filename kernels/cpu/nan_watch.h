#pragma once

#include <optional>

namespace pooltune::cpu {

// x86's maximum instruction may drop a NaN operand, but it always raises the "invalid" flag for
// one. So the fastest maximum is also a free NaN detector: run it under a watch, and repeat the
// work with a careful maximum only if the watch fired. The thread's flag is left as it was found.
class NanWatch {
 public:
#if defined(__x86_64__)
  static constexpr bool kExists = true;
#else
  static constexpr bool kExists = false;
#endif

  NanWatch();
  ~NanWatch();
  NanWatch(const NanWatch&) = delete;
  NanWatch& operator=(const NanWatch&) = delete;

  // Whether this thread has met a NaN since the watch began. Always true under an emulator that
  // does not keep the flag, such as Valgrind.
  bool fired() const;

 private:
  bool was_raised_;
};

// Calls `work(careful)`, and again with careful = true if the first call may have lost a NaN.
// Once one has been seen, later calls go straight to the careful version.
class WatchedWork {
 public:
  explicit WatchedWork(bool can_lose_nan) {
    if (can_lose_nan) watch_.emplace();
  }

  template <class Work>
  void operator()(const Work& work) {
    if (!careful_) {
      work(false);
      careful_ = watch_ && watch_->fired();
    }
    if (careful_) work(true);
  }

 private:
  std::optional<NanWatch> watch_;
  bool careful_ = false;
};

}  // namespace pooltune::cpu
