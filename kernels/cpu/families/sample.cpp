// `sample`: bilinear_sample and roi_align straight from the input, with a vector across channels.
// Channels-first, each lane is fetched on its own, which pays only if few pixels are sampled.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/families/sample.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/sampling/sampling_family-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pooltune::cpu::HWY_NAMESPACE {
namespace {

constexpr int kUnroll = 4;

// Channels-last. With `kPartial`, a pixel may end inside the vector.
template <class Lanes, bool kPartial>
struct AdjacentChannels {
  const typename Lanes::Element* first;
  i64 pitch;
  i64 channels;

  HWY_INLINE typename Lanes::Vector load(i64 pixel, int vector) const {
    const auto* from = first + pixel * pitch + vector * Lanes::kLanes;
    return kPartial ? Lanes::load_within(from, channels) : Lanes::load(from);
  }
};

template <class Lanes>
struct ScatteredChannels {
  const typename Lanes::Element* first;
  i64 pitch;
  i64 channels;

  HWY_INLINE typename Lanes::Vector load(i64 pixel, int /*vector*/) const {
    typename Lanes::Element values[Lanes::kLanes] = {};
    for (i64 lane = 0; lane < channels; ++lane) values[lane] = first[lane * pitch + pixel];
    return Lanes::load(values);
  }
};

template <class Lanes, class Sampler>
HWY_INLINE void sample_channels_last(const Sampler& sampler, const typename Lanes::Element* image,
                                     i64 channels, typename Lanes::Element* output) {
  const typename Lanes::Tag tag;
  const auto store = [&](typename Lanes::Vector result, i64 channel) POOLTUNE_INLINE {
    store_within(encode<Lanes::kType, false>(tag, result),
                 StoredTag<Lanes::kType, typename Lanes::Tag>(), output + channel,
                 channels - channel);
  };
  i64 channel = 0;
  for (; channel + kUnroll * Lanes::kLanes <= channels; channel += kUnroll * Lanes::kLanes) {
    typename Lanes::Vector results[kUnroll];
    sampler.sample(AdjacentChannels<Lanes, false>{image + channel, channels, 0}, results);
    POOLTUNE_UNROLL
    for (int i = 0; i < kUnroll; ++i) store(results[i], channel + i * Lanes::kLanes);
  }
  for (; channel < channels; channel += Lanes::kLanes) {
    typename Lanes::Vector result[1];
    sampler.sample(AdjacentChannels<Lanes, true>{image + channel, channels, channels - channel},
                   result);
    store(result[0], channel);
  }
}

template <class Lanes, class Sampler>
HWY_INLINE void sample_channels_first(const Sampler& sampler, const typename Lanes::Element* image,
                                      const SamplingShape& shape, typename Lanes::Element* output) {
  const typename Lanes::Tag tag;
  const i64 plane = shape.images.height * shape.images.width;
  for (i64 channel = 0; channel < shape.images.channels; channel += Lanes::kLanes) {
    const i64 count = std::min(Lanes::kLanes, shape.images.channels - channel);
    typename Lanes::Vector result[1];
    sampler.sample(ScatteredChannels<Lanes>{image + channel * plane, plane, count}, result);
    typename Lanes::Element values[Lanes::kLanes];
    hn::StoreU(encode<Lanes::kType, false>(tag, result[0]),
               StoredTag<Lanes::kType, typename Lanes::Tag>(), values);
    for (i64 lane = 0; lane < count; ++lane) output[(channel + lane) * shape.places] = values[lane];
  }
}

template <class Kind, class Lanes>
void sample_share(const Kind& problem, const Buffers& buffers, std::byte* scratch, i64 task,
                  i64 tasks) {
  using Element = typename Lanes::Element;
  const SamplingShape shape = shape_of(problem);
  const i64 channels = shape.images.channels;
  Sampler<Kind, typename Lanes::Lane> sampler(problem, buffers, scratch);
  const i64 begin = share_begin(shape.items * shape.places, tasks, task);
  const i64 end = share_begin(shape.items * shape.places, tasks, task + 1);
  for (i64 item = begin / shape.places; item * shape.places < end; ++item) {
    sampler.move_to_item(item);
    const auto* image = buffers.as<const Element>(Role::input) + sampler.image_of(item) * channels *
                                                                     shape.images.height *
                                                                     shape.images.width;
    auto* output = buffers.as<Element>(Role::output) + item * shape.places * channels;
    const i64 last = std::min(shape.places, end - item * shape.places);
    for (i64 place = std::max<i64>(begin - item * shape.places, 0); place < last; ++place) {
      sampler.move_to_place(place);
      if (shape.images.layout == Layout::channels_last) {
        sample_channels_last<Lanes>(sampler, image, channels, output + place * channels);
      } else {
        sample_channels_first<Lanes>(sampler, image, shape, output + place);
      }
    }
  }
}

struct Tasks {
  template <class Kind, DType kType>
  static SamplingTask<Kind>* choose(const Kind& /*problem*/, const Settings& /*settings*/) {
    return sample_share<Kind, SamplingLanes<kType>>;
  }
};

std::optional<Offer> offer(const Problem& problem, const Limits& limits) {
  const std::optional<SamplingShape> shape = sampling_shape(problem);
  if (!shape) return std::nullopt;
  return Offer{.space = {{threads_parameter(limits, shape->items * shape->places)}},
               .preferred = {{"threads", preferred_sampling_threads(limits, *shape)}}};
}

std::unique_ptr<Kernel> prepare(const Problem& problem, const Settings& settings,
                                const Limits& /*limits*/) {
  return make_sampling_kernel<Tasks>(problem, settings, 0);
}

}  // namespace

Family sample_family() { return {"sample", Purpose::candidate, {"threads"}, offer, prepare}; }

}  // namespace pooltune::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pooltune::cpu {
POOLTUNE_EXPORT_FAMILY(sample_family)
}  // namespace pooltune::cpu
#endif
