// bilinear_sample and roi_align: see device/sampling.cuh.

#include <fmt/core.h>

#include "kernels/gpu/families/constants.h"
#include "kernels/gpu/families/recipe.h"

namespace pooltune::gpu {
namespace {

// The output is `items` × `places` × channels, in one order or another.
struct Sampling {
  Images images;
  i64 items;
  i64 places;

  bool is_channels_last() const { return images.layout == Layout::channels_last; }
};

std::optional<Sampling> sampling_of(const Problem& problem) {
  if (const auto* points = std::get_if<BilinearProblem>(&problem)) {
    return Sampling{points->images, points->images.batch, points->points};
  }
  if (const auto* boxes = std::get_if<RoiAlignProblem>(&problem)) {
    return Sampling{boxes->images, boxes->rois, boxes->out_height * boxes->out_width};
  }
  return std::nullopt;
}

std::optional<Offer> offer(const Problem& problem, const Target& target) {
  const std::optional<Sampling> sampling = sampling_of(problem);
  if (!sampling) return std::nullopt;
  const Images& images = sampling->images;
  const i64 widest =
      sampling->is_channels_last() ? widest_vector(images.dtype, images.channels) : 1;
  constexpr i64 kMaxChannels = 16;  // per thread; each takes about seven registers
  const i64 most_packs = std::min(images.channels, kMaxChannels) / widest;
  const i64 threads = sampling->items * sampling->places * (images.channels / widest);
  // A box's grid costs far more to work out than a point's neighbours.
  const i64 channels = std::holds_alternative<RoiAlignProblem>(problem) ? 8 : 4;
  return Offer{.space = {{block_parameter(64, 256, target),
                          {"packs", powers(1, most_packs)},
                          vector_parameter(widest)}},
               .preferred = {{"block", 128},
                             {"packs", floor_power_of_two(std::min(
                                           channels / widest, threads / target.busy_threads()))},
                             {"vector", widest}}};
}

Program program(const Problem& problem, const Settings& settings, const Target& /*target*/) {
  const Sampling sampling = sampling_of(problem).value();
  const Images& images = sampling.images;
  Constants constants(images.dtype);
  constants
      .line(fmt::format("constexpr i64 kChannels = {}, kHeight = {}, kWidth = {}, kPlaces = {};",
                        images.channels, images.height, images.width, sampling.places))
      .flag("kChannelsLast", sampling.is_channels_last())
      .flag("kLongAxes", std::max({images.height * images.width, images.channels,
                                   sampling.places}) >= kLongAxis / 4)
      .number("kPacks", settings.at("packs"))
      .number("kVector", settings.at("vector"));
  std::string name = "bilinear";
  if (const auto* boxes = std::get_if<RoiAlignProblem>(&problem)) {
    name = "roi_align";
    constants.number("kBinsDown", boxes->out_height)
        .number("kBinsAcross", boxes->out_width)
        .real("kScale", boxes->spatial_scale)
        .number("kRatio", boxes->sampling_ratio)
        .flag("kAlignsCorners", boxes->aligned)
        .flag("kTakesMax", boxes->reduce == RoiReduction::max);
  } else {
    const auto& points = std::get<BilinearProblem>(problem);
    constants.number("kMaxY", points.max_y).number("kMaxX", points.max_x);
  }
  const i64 teams = ceil_div(images.channels / settings.at("vector"), settings.at("packs"));
  const i64 block = settings.at("block");
  return {.constants = constants.text(),
          .files = {"sampling.cuh", name + ".cuh"},
          .passes = {{"pool_" + name, sampling.places * teams, block}},
          .block = block};
}

}  // namespace

Recipe interpolate_recipe() {
  return {"interpolate", Purpose::candidate, {"block", "packs", "vector"}, offer, program};
}

}  // namespace pooltune::gpu
