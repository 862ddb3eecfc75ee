#include "kernels/problem/to_c.h"

#include <cstring>

namespace pooltune {
namespace {

// The C constants follow the order of the C++ enumerations.
template <class Enum>
constexpr std::int32_t code(Enum value) {
  return static_cast<std::int32_t>(value);
}
static_assert(code(WindowOp::lp) == POOLTUNE_LP_POOL && code(DType::i64) == POOLTUNE_I64 &&
              code(Layout::channels_last) == POOLTUNE_CHANNELS_LAST &&
              code(Rounding::half_away) == POOLTUNE_HALF_AWAY &&
              code(IndexKind::tensor_column_major) == POOLTUNE_COLUMN_MAJOR_INDICES &&
              code(SequenceReduction::last) == POOLTUNE_LAST);

pooltune_axis c_axis(const Axis& axis) {
  return {axis.in,        axis.out,           axis.kernel,      axis.stride,          axis.dilation,
          axis.pad_begin, axis.counted_begin, axis.counted_end, axis.adaptive ? 1 : 0};
}

pooltune_problem c_problem(const WindowProblem& problem) {
  return {.op = code(problem.op),
          .dtype = code(problem.dtype),
          .layout = code(problem.layout),
          .rank = problem.rank,
          .batch = problem.batch,
          .channels = problem.channels,
          .axes = {c_axis(problem.axes[0]), c_axis(problem.axes[1]), c_axis(problem.axes[2])},
          .indices = code(problem.indices),
          .index_dtype = code(problem.index_dtype),
          .rounding = code(problem.rounding),
          .divisor = problem.divisor,
          .p = problem.p};
}

pooltune_problem c_problem(const SequenceProblem& problem) {
  return {.op = POOLTUNE_SEQUENCE_POOL,
          .dtype = code(problem.dtype),
          .rank = 1,
          .batch = problem.offsets.sequences(),
          .channels = problem.width,
          .axes = {c_axis({}), c_axis({}), c_axis({.in = problem.offsets.rows()})},
          .indices = problem.indices ? POOLTUNE_PLANE_INDICES : POOLTUNE_NO_INDICES,
          .index_dtype = code(problem.index_dtype),
          .reduce = code(problem.reduce),
          .pad_value = problem.pad_value};
}

pooltune_problem c_images(std::int32_t op, const Images& images) {
  return {.op = op,
          .dtype = code(images.dtype),
          .layout = code(images.layout),
          .rank = 2,
          .batch = images.batch,
          .channels = images.channels,
          .axes = {c_axis({}), c_axis({.in = images.height}), c_axis({.in = images.width})}};
}

pooltune_problem c_problem(const BilinearProblem& problem) {
  pooltune_problem result = c_images(POOLTUNE_BILINEAR_SAMPLE, problem.images);
  result.samples = problem.points;
  result.max_y = problem.max_y;
  result.max_x = problem.max_x;
  return result;
}

pooltune_problem c_problem(const RoiAlignProblem& problem) {
  pooltune_problem result = c_images(POOLTUNE_ROI_ALIGN, problem.images);
  result.axes[1].out = problem.out_height;
  result.axes[2].out = problem.out_width;
  result.reduce = problem.reduce == RoiReduction::max ? POOLTUNE_MAX : POOLTUNE_AVERAGE;
  result.samples = problem.rois;
  result.spatial_scale = problem.spatial_scale;
  result.sampling_ratio = problem.sampling_ratio;
  result.aligned = problem.aligned ? 1 : 0;
  return result;
}

}  // namespace

pooltune_problem to_c(const Problem& problem) {
  return std::visit([](const auto& kind) { return c_problem(kind); }, problem);
}

const CPlace& c_place_of(Role role) {
#define POOLTUNE_PLACE(member) \
  CPlace { #member, offsetof(pooltune_buffers, member), &pooltune_plan_info::member##_bytes }
  static constexpr std::array kPlaces{POOLTUNE_PLACE(input),  POOLTUNE_PLACE(second),
                                      POOLTUNE_PLACE(second), POOLTUNE_PLACE(second),
                                      POOLTUNE_PLACE(output), POOLTUNE_PLACE(indices)};
#undef POOLTUNE_PLACE
  static_assert(kPlaces.size() == kRoleCount);
  return kPlaces[static_cast<size_t>(role)];
}

pooltune_buffers to_c(const Buffers& buffers) {
  pooltune_buffers result{};
  for (const Role role : kRoles) {
    if (const void* address = buffers[role])
      std::memcpy(reinterpret_cast<char*>(&result) + c_place_of(role).address_offset, &address,
                  sizeof(address));
  }
  return result;
}

std::string_view backend_name(std::int32_t backend) {
  if (backend == POOLTUNE_CPU) return "cpu";
  if (backend == POOLTUNE_CUDA) return "cuda";
  return backend == POOLTUNE_ROCM ? "rocm" : "unknown";
}

}  // namespace pooltune
