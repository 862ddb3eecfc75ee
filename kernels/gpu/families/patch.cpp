#include "kernels/gpu/families/patch.h"

#include "kernels/problem/accuracy.h"

namespace pooltune::gpu {
namespace {

// Inputs per thread. Compile time grows with them.
constexpr i64 kMaxUnrolled = 1024;
// The running totals, and one row of inputs, of the 255 registers that a thread can have.
constexpr i64 kMaxTotalWords = 64;
constexpr i64 kMaxRowWords = 128;

bool overlaps(const Axis& axis) { return axis.out > 1 && axis.span() > axis.stride; }

}  // namespace

Patch::Patch(const WindowProblem& problem, const Settings& settings, i64 max_vector)
    : height(settings.at("patch_h")),
      width(settings.at("patch_w")),
      vector(std::min(max_vector, widest_patch_vector(problem))) {
  if (inner_channels(problem) == 1) vector = std::gcd(vector, width * problem.axes[2].stride);
}

bool Patch::fits(const WindowProblem& problem) const {
  const i64 words = group(problem) * reducer_of(problem).state_bytes / 4;
  const i64 rows = extent_of(problem.axes[1], height);
  const i64 columns = extent_of(problem.axes[2], width);
  return height * width * words <= kMaxTotalWords && columns * words <= kMaxRowWords &&
         rows <= kMaxUnrolled / (problem.axes[0].kernel * columns * words);
}

i64 Patch::per_plane(const WindowProblem& problem) const {
  return problem.axes[0].out * down(problem) * across(problem) * groups(problem);
}

Program Patch::program(const WindowProblem& problem, Constants constants, std::string file) const {
  constants.number("kPatchHeight", height).number("kPatchWidth", width).number("kVector", vector);
  return {.constants = constants.text(),
          .files = {"reducers.cuh", "window.cuh", "patch.cuh", std::move(file)},
          .planes_per_image = planes_of(problem) / problem.batch};
}

std::optional<Windows> as_patchable(const Problem& problem) {
  const std::optional<Windows> window = windows_of(problem);
  if (!window || reducer_of(*window).is_costly) return std::nullopt;
  // A patch adds along a row, and then over the rows, one after the other.
  const auto& [depth, height, width] = window->axes;
  const Accuracy accuracy = accuracy_of(static_cast<const WindowProblem&>(*window));
  const double chain = real(depth.max_taps()) * real(height.max_taps()) + real(width.max_taps());
  if (accuracy.kind != Accuracy::Kind::exact && size_of(window->dtype) >= 4 &&
      chain > accuracy.longest_chain(accuracy.typical_terms))
    return std::nullopt;
  const auto is_small = [](const Axis& axis) {
    return !axis.adaptive && axis.span() <= kMaxUnrolled &&
           std::max(axis.stride, axis.pad_begin) < kLongAxis;
  };
  return std::all_of(window->axes.begin(), window->axes.end(), is_small) ? window : std::nullopt;
}

std::vector<Parameter> patch_parameters(const WindowProblem& problem) {
  const bool along_rows = inner_channels(problem) == 1;
  const i64 widest = along_rows ? std::max<i64>(widest_patch_vector(problem), 4) : 4;
  return {{"patch_h", powers(1, std::min<i64>(problem.axes[1].out, along_rows ? 8 : 4))},
          {"patch_w", powers(1, std::min(problem.axes[2].out, widest))}};
}

// Patches grow while windows overlap and the device stays busy. A row takes several windows only
// if their results can be stored at once, since strided stores are not coalesced.
Settings preferred_patch(const WindowProblem& problem, const Target& target) {
  const auto& [depth, height, width] = problem.axes;
  const i64 widest = widest_patch_vector(problem);
  const bool along_rows = inner_channels(problem) == 1;
  i64 across = overlaps(width) ? 2 : 1;
  if (along_rows) across = std::gcd(floor_power_of_two(widest / width.stride), width.out);
  const i64 threads = planes_of(problem) * problem.output_plane() * inner_channels(problem) /
                      (along_rows ? across : widest);
  const i64 room = floor_power_of_two(threads / target.busy_threads());
  if (!along_rows && room < 4) across = 1;
  // Narrow loads need more rows to keep as many bytes in flight.
  const bool is_narrow =
      along_rows && across * width.stride * size_of(problem.dtype) < kWidestAccess;
  i64 down = is_narrow && height.kernel < 4 ? 2 : 1;
  if (overlaps(height)) down = along_rows || height.kernel > 3 * height.stride ? 4 : 2;
  return {{"patch_h", std::min(down, room)}, {"patch_w", across}};
}

i64 widest_patch_vector(const WindowProblem& problem) {
  const i64 channels = inner_channels(problem);
  return widest_vector(problem.dtype, channels == 1 ? problem.axes[2].in : channels);
}

}  // namespace pooltune::gpu
