// A patch of windows per thread, straight from device memory. The caches serve the halos.

KERNEL(pool_slide) {
  Item item = call.thread();
  const auto channel = Position(take<kGroups>(item)) * kGroup;
  const auto x = Position(take<kPatchesAcross>(item)) * kPatchWidth;
  const auto y = Position(take<kPatchesDown>(item)) * kPatchHeight;
  const auto z = Position(take<Depth::out>(item));
  if (item >= call.batch * Item(kPlanesPerImage)) return;

  const Window first{item, z, y, x};
  const i64 pixel = plane_offset(Depth::start(z), Height::start(y), Width::start(x));
  constexpr i64 kRow = Width::in * kChannels;
  pool_patch<Depth::dilation * Height::in * kRow, kRow>(
      call, call.input, first.input_offset() + pixel * kChannels + channel, first, channel);
}
