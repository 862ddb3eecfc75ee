// Patches of windows from a tile in shared memory: see device/tile.cuh.

#include "kernels/gpu/families/patch.h"

namespace pooltune::gpu {
namespace {

// What one block takes. Lengths and pitches count elements.
struct Tile {
  enum class Cut { planes, rows, columns };

  Cut cut = Cut::planes;
  i64 planes = 1;
  i64 down = 1;  // patches
  i64 across = 1;
  i64 slices = 1;  // the copy is of slices × rows contiguous runs
  i64 rows = 1;
  i64 run_packs = 0;
  i64 row_pitch = 0;
  i64 tap_pitch = 0;
  i64 elements = 0;  // of shared memory
};

// The size of equal pieces of `total`, of at most `most` each. A short last one would waste a copy.
i64 even_piece(i64 total, i64 most) { return ceil_div(total, ceil_div(total, most)); }

// The most patches of `windows` windows whose inputs fit `room` positions; below 1 if none does.
i64 patches_within(const Axis& axis, i64 windows, i64 room) {
  return floor_div(floor_div(room - axis.span(), axis.stride) + 1, windows);
}

// The largest tile that `loads` loads per thread can copy.
std::optional<Tile> tile_of(const WindowProblem& problem, const Patch& patch,
                            const Settings& settings) {
  const auto& [depth, height, width] = problem.axes;
  const i64 wide = kWidestAccess / size_of(problem.dtype);
  const i64 packs = settings.at("block") * settings.at("loads");
  const i64 channels = inner_channels(problem);
  const i64 row = width.in * channels;
  const i64 slice = height.in * row;
  const i64 plane = depth.in * slice;
  // A run may start anywhere in its first pack, unless all are a whole number of packs apart.
  const auto slack = [&](i64 step) { return step % wide == 0 ? 0 : wide - 1; };
  const auto pitch_like = [&](i64 pitch, i64 least) {
    return round_up(least, wide) + pitch % wide;
  };

  Tile tile{.down = patch.down(problem),
            .across = patch.across(problem),
            .row_pitch = row,
            .tap_pitch = depth.dilation * slice};
  if (const i64 planes = (packs * wide - slack(plane)) / plane; planes > 0) {
    tile.planes = planes;
    tile.run_packs = ceil_div(planes * plane + slack(plane), wide);
    tile.elements = tile.run_packs * wide;
    return tile;
  }
  tile.slices = depth.kernel;
  const i64 room = packs / tile.slices * wide - slack(row);
  if (const i64 down = patches_within(height, patch.height, floor_div(room, row)); down > 0) {
    tile.cut = Tile::Cut::rows;
    tile.down = even_piece(tile.down, down);
    tile.run_packs = ceil_div(extent_of(height, tile.down * patch.height) * row + slack(row), wide);
    tile.tap_pitch = pitch_like(tile.tap_pitch, tile.run_packs * wide);
  } else {
    tile.cut = Tile::Cut::columns;
    tile.down = 1;
    tile.rows = extent_of(height, patch.height);
    const i64 run = packs / (tile.slices * tile.rows) * wide - slack(channels);
    const i64 across = patches_within(width, patch.width, floor_div(run, channels));
    if (across < 1) return std::nullopt;
    tile.across = even_piece(tile.across, across);
    tile.run_packs =
        ceil_div(extent_of(width, tile.across * patch.width) * channels + slack(channels), wide);
    tile.row_pitch = pitch_like(row, tile.run_packs * wide);
    tile.tap_pitch = pitch_like(tile.tap_pitch, tile.rows * tile.row_pitch + wide);
  }
  tile.elements = round_up(tile.slices * tile.tap_pitch, wide) + wide;
  return tile;
}

Patch patch_of(const WindowProblem& problem, const Settings& settings) {
  return {problem, settings, kWidestAccess};
}

std::optional<Offer> offer(const Problem& any, const Target& target) {
  const std::optional<Windows> problem = as_patchable(any);
  // With more channels, `slide` has whole cache lines per pixel, and a tile gains nothing.
  constexpr i64 kMaxPixelBytes = 128;
  if (!problem || inner_channels(*problem) * size_of(problem->dtype) > kMaxPixelBytes)
    return std::nullopt;
  // A block numbers its patches in 32 bits.
  if (problem->output_plane() / problem->input_plane() >= 1024) return std::nullopt;
  Offer offer{.space = {patch_parameters(*problem)},
              .preferred = preferred_patch(*problem, target),
              .cost = kTiles};
  offer.space.parameters.push_back(block_parameter(128, 256, target));
  offer.space.parameters.push_back({"loads", {1, 2, 4, 8}});
  offer.space.constraint = [problem = *problem, target](const Settings& settings) {
    const Patch patch = patch_of(problem, settings);
    if (!patch.fits(problem)) return false;
    const std::optional<Tile> tile = tile_of(problem, patch, settings);
    return tile && tile->elements * size_of(problem.dtype) <= target.max_shared_bytes;
  };
  const i64 packs = operands_of(any)[Role::input].bytes() / kWidestAccess;
  // Large windows and long rows have large halos, which a large tile copies less often.
  const bool has_long_rows =
      problem->axes[1].kernel > 1 && problem->axes[2].in * size_of(problem->dtype) > 1024;
  const i64 most = problem->max_taps() > 16 || has_long_rows ? 8 : 4;
  offer.preferred.insert(
      {{"block", 256},
       {"loads", std::min(floor_power_of_two(packs / target.busy_threads()), most)}});
  return offer;
}

Program program(const Problem& any, const Settings& settings, const Target& /*target*/) {
  const Windows problem = windows_of(any).value();
  const Patch patch = patch_of(problem, settings);
  const Tile tile = tile_of(problem, patch, settings).value();
  Constants constants = constants_of(problem);
  constants.flag("kWholePlanes", tile.cut == Tile::Cut::planes)
      .flag("kWholeRows", tile.cut != Tile::Cut::columns)
      .number("kTilePlanes", tile.planes)
      .number("kTileDown", tile.down)
      .number("kTileAcross", tile.across)
      .number("kTileSlices", tile.slices)
      .number("kTileRows", tile.rows)
      .number("kRunPacks", tile.run_packs)
      .number("kTileRowPitch", tile.row_pitch)
      .number("kTileTapPitch", tile.tap_pitch);
  Program program = patch.program(problem, constants, "tile.cuh");
  program.block = settings.at("block");
  program.shared_bytes = tile.elements * size_of(problem.dtype);
  const i64 fronts = tile.cut == Tile::Cut::planes ? 1 : problem.axes[0].out;
  program.passes = {{"pool_tile", planes_of(problem) / problem.batch, tile.planes,
                     fronts * ceil_div(patch.down(problem), tile.down) *
                         ceil_div(patch.across(problem), tile.across)}};
  return program;
}

}  // namespace

Recipe tile_recipe() {
  return {"tile", Purpose::candidate, {"block", "loads", "patch_h", "patch_w"}, offer, program};
}

}  // namespace pooltune::gpu
