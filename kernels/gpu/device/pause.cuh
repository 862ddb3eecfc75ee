// Keeps the device busy while the host enqueues what is to be timed, so that the time of
// enqueueing is not counted.

#ifdef __HIP_DEVICE_COMPILE__
// On RDNA3, clock64 has only 20 bits. This one runs at 100 MHz at most.
constexpr i64 kCyclesPerTick = 20;
DEVICE i64 ticks() { return wall_clock64(); }
#else
constexpr i64 kCyclesPerTick = 1;
DEVICE i64 ticks() { return clock64(); }
#endif

KERNEL(pool_pause) {
  const i64 start = ticks();
  // A turn takes several cycles, so this ends soon even if the clock wraps or stands still.
  for (i64 turn = 0; turn < call.count && ticks() - start < call.count / kCyclesPerTick; ++turn) {
  }
}
