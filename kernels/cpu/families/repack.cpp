// `repack`: bilinear_sample and roi_align channels-first. A block of planes is transposed into
// channels-last scratch, sampled there with whole vectors, and the results are transposed back.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/families/repack.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/sampling/sampling_family-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pooltune::cpu::HWY_NAMESPACE {
namespace {

// Transposes a square of lanes in place.
template <class Tag, class Vector, size_t kSize>
HWY_INLINE void transpose(Tag tag, Vector (&rows)[kSize]) {
  POOLTUNE_UNROLL
  for (size_t round = 1; round < kSize; round *= 2) {
    Vector next[kSize];
    POOLTUNE_UNROLL
    for (size_t i = 0; i < kSize / 2; ++i) {
      next[i] = hn::ConcatEven(tag, rows[2 * i + 1], rows[2 * i]);
      next[kSize / 2 + i] = hn::ConcatOdd(tag, rows[2 * i + 1], rows[2 * i]);
    }
    POOLTUNE_UNROLL
    for (size_t i = 0; i < kSize; ++i) rows[i] = next[i];
  }
}

// Makes `packed[pixel × pitch]` a vector of that pixel's values in up to a vector of planes.
template <class Lanes>
HWY_NOINLINE void pack(const typename Lanes::Element* first, i64 planes, i64 pixels,
                       typename Lanes::Vector* packed, i64 pitch) {
  for (i64 pixel = 0; pixel < pixels; pixel += Lanes::kLanes) {
    typename Lanes::Vector square[Lanes::kLanes];
    POOLTUNE_UNROLL
    for (i64 i = 0; i < Lanes::kLanes; ++i) {
      square[i] =
          Lanes::load_within(first + std::min(i, planes - 1) * pixels + pixel, pixels - pixel);
    }
    transpose(typename Lanes::Tag(), square);
    POOLTUNE_UNROLL
    for (i64 i = 0; i < Lanes::kLanes; ++i) packed[(pixel + i) * pitch] = square[i];
  }
}

// The reverse, for one square of results: `places` of them in each of `planes` output planes.
template <class Lanes>
HWY_NOINLINE void unpack(const typename Lanes::Vector* results, i64 pitch, i64 places, i64 planes,
                         typename Lanes::Element* output, i64 plane_size) {
  const typename Lanes::Tag tag;
  typename Lanes::Vector square[Lanes::kLanes];
  POOLTUNE_UNROLL
  for (i64 i = 0; i < Lanes::kLanes; ++i) square[i] = results[std::min(i, places - 1) * pitch];
  transpose(tag, square);
  POOLTUNE_UNROLL
  for (i64 i = 0; i < Lanes::kLanes; ++i) {
    if (i == planes) break;
    store_within(encode<Lanes::kType, false>(tag, square[i]),
                 StoredTag<Lanes::kType, typename Lanes::Tag>(), output + i * plane_size, places);
  }
}

template <class Lanes, int kVectors>
struct PackedChannels {
  const typename Lanes::Vector* pixels;

  HWY_INLINE typename Lanes::Vector load(i64 pixel, int vector) const {
    return pixels[pixel * kVectors + vector];
  }
};

// `output` is the item's first plane of the block, which has `planes` planes.
template <class Lanes, int kVectors, class Sampler>
HWY_INLINE void sample_item(Sampler& sampler, PackedChannels<Lanes, kVectors> source, i64 places,
                            i64 planes, typename Lanes::Element* output) {
  constexpr i64 kLanes = Lanes::kLanes;
  for (i64 first = 0; first < places; first += kLanes) {
    const i64 count = std::min(kLanes, places - first);
    typename Lanes::Vector results[kLanes][kVectors];
    for (i64 i = 0; i < count; ++i) {
      typename Lanes::Vector place[kVectors];
      sampler.move_to_place(first + i);
      sampler.sample(source, place);
      POOLTUNE_UNROLL
      for (int vector = 0; vector < kVectors; ++vector) results[i][vector] = place[vector];
    }
    for (i64 plane = 0; plane < planes; plane += kLanes) {
      unpack<Lanes>(&results[0][plane / kLanes], kVectors, count, planes - plane,
                    output + plane * places + first, places);
    }
  }
}

template <class Kind, class Lanes, int kVectors>
void sample_blocks(const Kind& problem, const Buffers& buffers, std::byte* scratch, i64 task,
                   i64 tasks) {
  using Element = typename Lanes::Element;
  constexpr i64 kBlock = kVectors * Lanes::kLanes;
  const SamplingShape shape = shape_of(problem);
  const i64 channels = shape.images.channels;
  const i64 pixels = shape.images.height * shape.images.width;
  const i64 blocks = ceil_div(channels, kBlock);
  Sampler<Kind, typename Lanes::Lane> sampler(problem, buffers, scratch);
  auto* packed = reinterpret_cast<typename Lanes::Vector*>(scratch + shape.scratch_bytes);
  const i64 end = share_begin(shape.images.batch * blocks, tasks, task + 1);
  for (i64 unit = share_begin(shape.images.batch * blocks, tasks, task); unit < end; ++unit) {
    const i64 image = unit / blocks;
    const i64 channel = unit % blocks * kBlock;
    for (i64 vector = 0; vector < kVectors; ++vector) {
      const i64 plane = std::min(channel + vector * Lanes::kLanes, channels - 1);
      pack<Lanes>(buffers.as<const Element>(Role::input) + (image * channels + plane) * pixels,
                  channels - plane, pixels, packed + vector, kVectors);
    }
    // Boxes come in any order of images; points come by image.
    constexpr bool kByImage = std::is_same_v<Kind, BilinearProblem>;
    for (i64 item = kByImage ? image : 0; item < (kByImage ? image + 1 : shape.items); ++item) {
      if (sampler.image_of(item) != image) continue;
      sampler.move_to_item(item);
      sample_item<Lanes, kVectors>(
          sampler, {packed}, shape.places, std::min(kBlock, channels - channel),
          buffers.as<Element>(Role::output) + (item * channels + channel) * shape.places);
    }
  }
}

struct Tasks {
  template <class Kind, DType kType>
  static SamplingTask<Kind>* choose(const Kind& /*problem*/, const Settings& settings) {
    using Lanes = SamplingLanes<kType>;
    const i64 vectors = settings.at("vectors");
    return vectors == 1
               ? sample_blocks<Kind, Lanes, 1>
               : (vectors == 2 ? sample_blocks<Kind, Lanes, 2> : sample_blocks<Kind, Lanes, 4>);
  }
};

i64 packed_bytes(const Images& images, i64 vectors) {
  const i64 lanes = sampling_lanes(images);
  return round_up(images.height * images.width, lanes) * vectors * lanes *
         size_of(images.coordinate_dtype());
}

std::optional<Offer> offer(const Problem& problem, const Limits& limits) {
  constexpr i64 kMaxScratchPerThread = 64 << 20;
  const std::optional<SamplingShape> shape = sampling_shape(problem);
  if (!shape || shape->images.layout != Layout::channels_first) return std::nullopt;
  const Images& images = shape->images;
  const i64 pixels = images.height * images.width;
  const i64 blocks = ceil_div(images.channels, sampling_lanes(images));
  Parameter vectors{"vectors", {}};
  for (const i64 count : {1, 2, 4}) {
    if (count <= blocks && pixels < kMaxScratchPerThread &&
        packed_bytes(images, count) <= kMaxScratchPerThread) {
      vectors.values.push_back(count);
    }
  }
  // Transposing pays if a good part of the pixels is sampled. `sample` costs 1.
  const bool is_dense = 16 * shape->items * shape->places >= images.batch * pixels;
  return Offer{
      .space = {{vectors, threads_parameter(limits, images.batch * blocks)}},
      .preferred = {{"vectors", 2}, {"threads", preferred_sampling_threads(limits, *shape)}},
      .cost = is_dense ? 0.67 : 2};
}

std::unique_ptr<Kernel> prepare(const Problem& problem, const Settings& settings,
                                const Limits& /*limits*/) {
  return make_sampling_kernel<Tasks>(
      problem, settings,
      packed_bytes(sampling_shape(problem).value().images, settings.at("vectors")));
}

}  // namespace

Family repack_family() {
  return {"repack", Purpose::candidate, {"threads", "vectors"}, offer, prepare};
}

}  // namespace pooltune::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pooltune::cpu {
POOLTUNE_EXPORT_FAMILY(repack_family)
}  // namespace pooltune::cpu
#endif
