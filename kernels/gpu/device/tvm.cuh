// TVM's two GPU schedules for pooling, as baselines. Each thread reduces one window serially.

DEVICE void pool_serially(const Call& call, const Window& window, Position channel) {
  const Taps depth = Depth::taps(window.z);
  const Taps height = Height::taps(window.y);
  const Taps width = Width::taps(window.x);
  const i64 origin = window.input_offset() + channel;
  State total = neutral_state();
  // Constant bounds with a predicate, as in the code that TVM generates.
  for (Position z = 0; z < Depth::max_taps; ++z) {
    for (Position y = 0; y < Height::max_taps; ++y) {
      for (Position x = 0; x < Width::max_taps; ++x) {
        if (z >= depth.count || y >= height.count || x >= width.count) continue;
        const Position place = plane_offset(depth.first + z * Position(Depth::dilation),
                                            height.first + y * Position(Height::dilation),
                                            width.first + x * Position(Width::dilation));
        const Value value = widen(call.input[origin + i64(place) * kChannels]);
        total = Reducer::merge(total, Reducer::of(value, place));
      }
    }
  }
  store_results<1>(call, window.output_offset() + channel, {{result_of(total, window, channel)}});
}

#if IS_GLOBAL

// Blocks of kSide × kSide threads over batch and channel.
KERNEL(pool_tvm_global) {
  constexpr i64 kAllChannels = kChannels * kPlanesPerImage;
  Item block = call.block;
  const Item channel = take<kPiecesOf<kAllChannels, kSide>>(block) * kSide + threadIdx.x % kSide;
  const Item image = block * kSide + threadIdx.x / kSide;
  if (image >= call.batch || channel >= Item(kAllChannels)) return;
  const Item plane = image * Item(kPlanesPerImage) + channel / Item(kChannels);
  pool_serially(call, {plane, 0, 0, 0}, Position(channel % Item(kChannels)));
}

#else

KERNEL(pool_tvm) {
  Item item = call.thread();
  const auto channel = Position(take<kChannels>(item));
  const Window window = Window::numbered(item);
  if (window.plane < call.batch * Item(kPlanesPerImage)) pool_serially(call, window, channel);
}

#endif
