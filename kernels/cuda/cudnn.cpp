// cuDNN's pooling, as a baseline.

#include <cudnn.h>

#include <limits>
#include <utility>

#include "kernels/cuda/libraries.h"

// cuDNN 9 deprecates its pooling calls, but they are still what frameworks use.
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace pooltune::gpu {

template <>
std::string describe(cudnnStatus_t status);

namespace {

struct Api {
  SharedLibrary library = open_vendor_library(
      Vendor::cuda, fmt::format("libcudnn.so.{}", CUDNN_MAJOR), "install cuDNN");
  decltype(cudnnGetErrorString)* error_string = POOLTUNE_IMPORT(library, cudnnGetErrorString);
  POOLTUNE_CHECKED(create, cudnnCreate);
  POOLTUNE_CHECKED(destroy, cudnnDestroy);
  POOLTUNE_CHECKED(set_stream, cudnnSetStream);
  POOLTUNE_CHECKED(create_tensor, cudnnCreateTensorDescriptor);
  POOLTUNE_CHECKED(set_tensor, cudnnSetTensorNdDescriptor);
  POOLTUNE_CHECKED(destroy_tensor, cudnnDestroyTensorDescriptor);
  POOLTUNE_CHECKED(create_pooling, cudnnCreatePoolingDescriptor);
  POOLTUNE_CHECKED(set_pooling, cudnnSetPoolingNdDescriptor);
  POOLTUNE_CHECKED(destroy_pooling, cudnnDestroyPoolingDescriptor);
  POOLTUNE_CHECKED(forward, cudnnPoolingForward);
};

// Null if cuDNN is not installed.
const Api* api() {
  static const std::unique_ptr<const Api> kApi = []() -> std::unique_ptr<const Api> {
    try {
      return std::make_unique<const Api>();
    } catch (const MachineError&) {
      return nullptr;
    }
  }();
  return kApi.get();
}

std::optional<cudnnDataType_t> type_of(DType dtype) {
  switch (dtype) {
    case DType::f32:
      return CUDNN_DATA_FLOAT;
    case DType::f64:
      return CUDNN_DATA_DOUBLE;
    case DType::f16:
      return CUDNN_DATA_HALF;
    case DType::bf16:
      return CUDNN_DATA_BFLOAT16;
    default:
      return std::nullopt;
  }
}

// cuDNN takes the padding at the beginning of each axis, and the end from the output's shape.
std::optional<cudnnPoolingMode_t> mode_of(const WindowProblem& problem) {
  constexpr i64 kLargest = std::numeric_limits<int>::max();
  bool counts_input = true;
  bool counts_all = true;
  for (const Axis& axis : problem.axes) {
    if (axis.adaptive || axis.dilation > 1 || axis.pad_begin >= axis.kernel ||
        axis.has_empty_window())
      return std::nullopt;
    if (std::max(axis.kernel, axis.stride) > kLargest) return std::nullopt;
    counts_input = counts_input && axis.counted_begin == 0 && axis.counted_end == axis.in;
    counts_all =
        counts_all && axis.counted_begin == -axis.pad_begin && axis.counted_end >= axis.reach();
  }
  const Operands operands = operands_of(problem);
  if (std::max(operands[Role::input].elements(), operands[Role::output].elements()) > kLargest)
    return std::nullopt;
  if (problem.op == WindowOp::max) return CUDNN_POOLING_MAX;
  if (problem.op != WindowOp::average || problem.divisor != 0) return std::nullopt;
  if (counts_all) return CUDNN_POOLING_AVERAGE_COUNT_INCLUDE_PADDING;
  if (counts_input) return CUDNN_POOLING_AVERAGE_COUNT_EXCLUDE_PADDING;
  return std::nullopt;
}

// One member of each axis. cuDNN has no one-dimensional pooling, so that gets a height of 1.
std::vector<int> per_axis(const WindowProblem& problem, i64 Axis::*member) {
  std::vector<int> values;
  for (int axis = problem.rank == 3 ? 0 : 1; axis < 3; ++axis)
    values.push_back(static_cast<int>(problem.axes[axis].*member));
  return values;
}

Handle describe_tensor(const WindowProblem& problem, i64 Axis::*extent) {
  std::vector<int> shape = per_axis(problem, extent);
  shape.insert(shape.begin(),
               {static_cast<int>(problem.batch), static_cast<int>(problem.channels)});
  const bool channels_last = problem.layout == Layout::channels_last;
  std::vector<int> strides(shape.size());
  int stride = 1;
  const auto place = [&](size_t axis) {
    strides[axis] = std::exchange(stride, stride * shape[axis]);
  };
  if (channels_last) place(1);
  for (size_t axis = shape.size() - 1; axis > 1; --axis) place(axis);
  if (!channels_last) place(1);
  place(0);

  cudnnTensorDescriptor_t tensor = nullptr;
  api()->create_tensor(&tensor);
  Handle handle = adopt(tensor, api()->destroy_tensor);
  api()->set_tensor(tensor, type_of(problem.dtype).value(), static_cast<int>(shape.size()),
                    shape.data(), strides.data());
  return handle;
}

Handle describe_pooling(const WindowProblem& problem) {
  cudnnPoolingDescriptor_t pooling = nullptr;
  api()->create_pooling(&pooling);
  Handle handle = adopt(pooling, api()->destroy_pooling);
  const std::vector<int> kernel = per_axis(problem, &Axis::kernel);
  // Baselines are not asked to propagate NaN, so cuDNN is spared that too.
  api()->set_pooling(pooling, mode_of(problem).value(), CUDNN_NOT_PROPAGATE_NAN,
                     static_cast<int>(kernel.size()), kernel.data(),
                     per_axis(problem, &Axis::pad_begin).data(),
                     per_axis(problem, &Axis::stride).data());
  return handle;
}

// Unlike other kernels it is for one thread at a time, as a cuDNN handle is.
class CudnnKernel final : public Kernel {
 public:
  CudnnKernel(Handle library, const WindowProblem& problem)
      : library_(std::move(library)),
        input_(describe_tensor(problem, &Axis::in)),
        output_(describe_tensor(problem, &Axis::out)),
        pooling_(describe_pooling(problem)),
        is_double_(problem.dtype == DType::f64) {}

  void run(const Buffers& buffers, const Launch& launch) const override {
    static constexpr std::array kFloats{1.0F, 0.0F};
    static constexpr std::array kDoubles{1.0, 0.0};
    const auto factor = [&](size_t which) -> const void* {
      if (is_double_) return &kDoubles[which];
      return &kFloats[which];
    };
    auto* library = static_cast<cudnnHandle_t>(library_.get());
    api()->set_stream(library, static_cast<cudaStream_t>(launch.stream));
    api()->forward(library, static_cast<cudnnPoolingDescriptor_t>(pooling_.get()), factor(0),
                   static_cast<cudnnTensorDescriptor_t>(input_.get()), buffers[Role::input],
                   factor(1), static_cast<cudnnTensorDescriptor_t>(output_.get()),
                   buffers[Role::output]);
  }

 private:
  Handle library_;
  Handle input_;
  Handle output_;
  Handle pooling_;
  bool is_double_;
};

}  // namespace

template <>
std::string describe(cudnnStatus_t status) {
  return api()->error_string(status);
}

Family cudnn_family(Driver& driver) {
  const auto offer = [](const Problem& any, const Limits&) -> std::optional<Offer> {
    const auto* problem = std::get_if<WindowProblem>(&any);
    if (problem == nullptr || !type_of(problem->dtype) || !mode_of(*problem) || api() == nullptr)
      return std::nullopt;
    return Offer{};
  };
  // Starting cuDNN is slow, so its kernels share one handle.
  const auto prepare = [&driver, shared = std::make_shared<Handle>()](
                           const Problem& problem, const Settings&, const Limits&) {
    const Activation activation(driver);
    if (!*shared) {
      cudnnHandle_t library = nullptr;
      api()->create(&library);
      *shared = adopt(library, api()->destroy);
    }
    return std::make_unique<CudnnKernel>(*shared, std::get<WindowProblem>(problem));
  };
  return {.name = "cudnn", .purpose = Purpose::baseline, .offer = offer, .prepare = prepare};
}

}  // namespace pooltune::gpu
