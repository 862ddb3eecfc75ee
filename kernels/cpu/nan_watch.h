#pragma once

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
template <class Work>
void run_watched(bool can_lose_nan, const Work& work) {
  if (!can_lose_nan) return work(false);
  const NanWatch watch;
  work(false);
  if (watch.fired()) work(true);
}

}  // namespace pooltune::cpu
