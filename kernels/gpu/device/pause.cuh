// Keeps the device busy while the host enqueues what is to be timed, so that the time of
// enqueueing is not counted.

KERNEL(pool_pause) {
  const i64 start = clock64();
  while (i64(clock64()) - start < i64(call.count)) {
  }
}
