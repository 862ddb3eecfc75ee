// Stands in for libcudnn. It reads the descriptors back into a problem and runs the reference,
// which shows that they say what was meant, but not what the real library makes of them.

#include <cudnn.h>

#include <map>

#include "kernels/reference/reference.h"
#include "tests/emulator/machine.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

using namespace pooltune;
using namespace pooltune::emulator;

namespace {

struct Library {
  Stream* stream = nullptr;
};

struct Tensor {
  cudnnDataType_t type{};
  std::vector<int> shape;
  std::vector<int> strides;

  // Gives its layout.
  Layout require_packed() const {
    const bool last = strides[1] == 1 && strides.back() == shape[1];
    int stride = last ? shape[1] : 1;
    for (size_t axis = shape.size() - 1; axis > (last ? 1 : 0); --axis) {
      require(strides[axis] == stride, "the tensor is not packed");
      stride *= shape[axis];
    }
    require(strides[0] == stride, "the images are not packed");
    return last ? Layout::channels_last : Layout::channels_first;
  }
};

struct Pooling {
  cudnnPoolingMode_t mode{};
  std::vector<int> kernel;
  std::vector<int> padding;
  std::vector<int> stride;
};

template <class Body>
cudnnStatus_t answer(Body body) {
  return serve(std::array{CUDNN_STATUS_BAD_PARAM, CUDNN_STATUS_NOT_INITIALIZED,
                          CUDNN_STATUS_INTERNAL_ERROR, CUDNN_STATUS_EXECUTION_FAILED},
               body);
}

WindowProblem problem_of(const Pooling& pooling, const Tensor& input, const Tensor& output) {
  static const std::map<cudnnDataType_t, DType> kTypes{{CUDNN_DATA_FLOAT, DType::f32},
                                                       {CUDNN_DATA_DOUBLE, DType::f64},
                                                       {CUDNN_DATA_HALF, DType::f16},
                                                       {CUDNN_DATA_BFLOAT16, DType::bf16}};
  const int rank = static_cast<int>(pooling.kernel.size());
  require(rank >= 2 && std::ssize(input.shape) == rank + 2, "pooling has two or three axes");
  output.require_packed();
  WindowProblem problem{.op = pooling.mode == CUDNN_POOLING_MAX ? WindowOp::max : WindowOp::average,
                        .dtype = kTypes.at(input.type),
                        .layout = input.require_packed(),
                        .batch = input.shape[0],
                        .channels = input.shape[1],
                        .rank = rank};
  const bool counts_all = pooling.mode == CUDNN_POOLING_AVERAGE_COUNT_INCLUDE_PADDING;
  for (int i = 0; i < rank; ++i) {
    Axis& axis = problem.axes[3 - rank + i];
    axis = {.in = input.shape[2 + i],
            .out = output.shape[2 + i],
            .kernel = pooling.kernel[i],
            .stride = pooling.stride[i],
            .pad_begin = pooling.padding[i]};
    axis.counted_begin = counts_all ? -axis.pad_begin : 0;
    axis.counted_end = counts_all ? axis.reach() : axis.in;
  }
  return problem;
}

}  // namespace

const char* cudnnGetErrorString(cudnnStatus_t /*status*/) { return "refused by the emulator"; }
cudnnStatus_t cudnnCreate(cudnnHandle_t* handle) {
  return answer([&] { hand_out(handle, new Library); });
}
cudnnStatus_t cudnnDestroy(cudnnHandle_t handle) {
  return answer([&] { delete own<Library>(handle); });
}
cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t stream) {
  return answer([&] { own<Library>(handle)->stream = own<Stream>(stream); });
}

cudnnStatus_t cudnnCreateTensorDescriptor(cudnnTensorDescriptor_t* tensor) {
  return answer([&] { hand_out(tensor, new Tensor); });
}
cudnnStatus_t cudnnDestroyTensorDescriptor(cudnnTensorDescriptor_t tensor) {
  return answer([&] { delete own<Tensor>(tensor); });
}
cudnnStatus_t cudnnSetTensorNdDescriptor(cudnnTensorDescriptor_t tensor, cudnnDataType_t type,
                                         int rank, const int* shape, const int* strides) {
  return answer([&] {
    *own<Tensor>(tensor) = {type, {shape, shape + rank}, {strides, strides + rank}};
  });
}

cudnnStatus_t cudnnCreatePoolingDescriptor(cudnnPoolingDescriptor_t* pooling) {
  return answer([&] { hand_out(pooling, new Pooling); });
}
cudnnStatus_t cudnnDestroyPoolingDescriptor(cudnnPoolingDescriptor_t pooling) {
  return answer([&] { delete own<Pooling>(pooling); });
}
cudnnStatus_t cudnnSetPoolingNdDescriptor(cudnnPoolingDescriptor_t pooling, cudnnPoolingMode_t mode,
                                          cudnnNanPropagation_t /*nans*/, int rank,
                                          const int* kernel, const int* padding,
                                          const int* stride) {
  return answer([&] {
    *own<Pooling>(pooling) = {
        mode, {kernel, kernel + rank}, {padding, padding + rank}, {stride, stride + rank}};
  });
}

cudnnStatus_t cudnnPoolingForward(cudnnHandle_t handle, cudnnPoolingDescriptor_t pooling,
                                  const void* alpha, cudnnTensorDescriptor_t input_shape,
                                  const void* input, const void* beta,
                                  cudnnTensorDescriptor_t output_shape, void* output) {
  return answer([&] {
    const WindowProblem problem =
        problem_of(*own<Pooling>(pooling), *own<Tensor>(input_shape), *own<Tensor>(output_shape));
    const auto factor = [&](const void* number) {
      return problem.dtype == DType::f64 ? *static_cast<const double*>(number)
                                         : *static_cast<const float*>(number);
    };
    require(factor(alpha) == 1 && factor(beta) == 0, "scaling is not emulated");
    enqueue(own<Library>(handle)->stream, [=] {
      reference::run(problem, {{pooltune::Role::input, input}, {pooltune::Role::output, output}});
    });
  });
}
