#include "tuner/worker/onednn.h"

#include "kernels/base/error.h"

#ifdef POOLTUNE_ONEDNN_LIBRARY

#include <omp.h>
#include <oneapi/dnnl/dnnl.h>

#include <cstdlib>
#include <filesystem>

#include "kernels/base/shared_library.h"
#include "kernels/cpu/parallel.h"

namespace pooltune {
namespace {

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member.
#define POOLTUNE_DNNL(name) decltype(::dnnl_##name)* name = POOLTUNE_IMPORT(library, dnnl_##name)

struct Api {
  SharedLibrary library{onednn_path()};
  POOLTUNE_DNNL(engine_create);
  POOLTUNE_DNNL(engine_destroy);
  POOLTUNE_DNNL(memory_create);
  POOLTUNE_DNNL(memory_desc_create_with_tag);
  POOLTUNE_DNNL(memory_desc_destroy);
  POOLTUNE_DNNL(memory_destroy);
  POOLTUNE_DNNL(memory_set_data_handle);
  POOLTUNE_DNNL(pooling_forward_primitive_desc_create);
  POOLTUNE_DNNL(primitive_create);
  POOLTUNE_DNNL(primitive_desc_destroy);
  POOLTUNE_DNNL(primitive_desc_query_md);
  POOLTUNE_DNNL(primitive_destroy);
  POOLTUNE_DNNL(primitive_execute);
  POOLTUNE_DNNL(stream_create);
  POOLTUNE_DNNL(stream_destroy);
  POOLTUNE_DNNL(stream_wait);
  POOLTUNE_DNNL(version);
};

const Api& api() {
  static const Api kApi;
  return kApi;
}

void check(dnnl_status_t status) {
  if (status == dnnl_unimplemented) throw MachineError("oneDNN has no kernel for this problem");
  if (status != dnnl_success)
    throw MachineError("oneDNN failed with status {}", static_cast<int>(status));
}

template <class Object>
using Owned = std::unique_ptr<Object, dnnl_status_t (*)(Object*)>;

template <class Object, class... Parameters, class... Arguments>
Owned<Object> make(dnnl_status_t (*create)(Object**, Parameters...),
                   dnnl_status_t (*destroy)(Object*), Arguments... arguments) {
  Object* object = nullptr;
  check(create(&object, arguments...));
  return {object, destroy};
}

// Nothing if oneDNN cannot express the problem.
std::optional<dnnl_alg_kind_t> algorithm_for(const WindowProblem& problem) {
  const auto all_axes = [&](auto holds) {
    return std::all_of(problem.axes.begin(), problem.axes.end(), holds);
  };
  if (problem.op == WindowOp::lp || problem.dtype == DType::f64 || problem.divisor != 0 ||
      problem.rounding != Rounding::half_even || problem.has_empty_window() ||
      !all_axes(
          [](const Axis& axis) { return !axis.adaptive && axis.span() <= 2 * axis.in + 64; })) {
    return std::nullopt;
  }
  if (problem.op == WindowOp::max) return dnnl_pooling_max;
  // Where both fit, the one that needs no divisor per window is the faster.
  if (all_axes([](const Axis& axis) { return axis.counts_every_tap(); })) {
    return dnnl_pooling_avg_include_padding;
  }
  if (all_axes([](const Axis& axis) { return axis.counts_only_inputs(); })) {
    return dnnl_pooling_avg_exclude_padding;
  }
  return std::nullopt;
}

Owned<dnnl_memory_desc> describe_tensor(const WindowProblem& problem, i64 Axis::*extent) {
  constexpr std::array kTypes{dnnl_f32, dnnl_f64, dnnl_f16, dnnl_bf16, dnnl_s8, dnnl_u8};
  constexpr std::array kFirst{dnnl_ncw, dnnl_nchw, dnnl_ncdhw};
  constexpr std::array kLast{dnnl_nwc, dnnl_nhwc, dnnl_ndhwc};
  dnnl_dims_t dims{problem.batch, problem.channels};
  for (int i = 0; i < problem.rank; ++i) dims[2 + i] = problem.axes[3 - problem.rank + i].*extent;
  return make(api().memory_desc_create_with_tag, api().memory_desc_destroy, 2 + problem.rank, dims,
              kTypes[static_cast<size_t>(problem.dtype)],
              (problem.layout == Layout::channels_first ? kFirst : kLast)[problem.rank - 1]);
}

Owned<dnnl_primitive_desc> describe_pooling(const WindowProblem& problem, dnnl_engine_t engine) {
  dnnl_dims_t strides{};
  dnnl_dims_t kernel{};
  dnnl_dims_t gaps{};
  dnnl_dims_t before{};
  dnnl_dims_t after{};
  for (int i = 0; i < problem.rank; ++i) {
    const Axis& axis = problem.axes[3 - problem.rank + i];
    strides[i] = axis.stride;
    kernel[i] = axis.kernel;
    gaps[i] = axis.dilation - 1;
    before[i] = axis.pad_begin;
    after[i] = std::max<i64>(axis.reach() - axis.in, 0);
  }
  // oneDNN keeps the places of maxima only for training.
  return make(api().pooling_forward_primitive_desc_create, api().primitive_desc_destroy, engine,
              problem.indices == IndexKind::none ? dnnl_forward_inference : dnnl_forward_training,
              algorithm_for(problem).value(), describe_tensor(problem, &Axis::in).get(),
              describe_tensor(problem, &Axis::out).get(), strides, kernel, gaps, before, after,
              nullptr);
}

// OpenMP's default, for as long as it lives. Our own kernels follow that too.
class TeamSize {
 public:
  explicit TeamSize(int threads) { omp_set_num_threads(threads); }
  ~TeamSize() { omp_set_num_threads(before_); }
  TeamSize(const TeamSize&) = delete;
  TeamSize& operator=(const TeamSize&) = delete;

 private:
  int before_ = omp_get_max_threads();
};

class OneDnnKernel : public Kernel {
 public:
  OneDnnKernel(const WindowProblem& problem, int threads) : threads_(threads) {
    // oneDNN plans for, and runs on, as many threads as OpenMP would use by default.
    const TeamSize team(threads);
    const Owned<dnnl_primitive_desc> pooling = describe_pooling(problem, engine_.get());
    primitive_ = make(api().primitive_create, api().primitive_destroy, pooling.get());
    const auto add = [&](int role, dnnl_query_t query, void* data) {
      memories_.push_back(make(api().memory_create, api().memory_destroy,
                               api().primitive_desc_query_md(pooling.get(), query, 0),
                               engine_.get(), data));
      arguments_.push_back({role, memories_.back().get()});
    };
    add(DNNL_ARG_SRC, dnnl_query_src_md, DNNL_MEMORY_NONE);
    add(DNNL_ARG_DST, dnnl_query_dst_md, DNNL_MEMORY_NONE);
    if (problem.indices != IndexKind::none)
      add(DNNL_ARG_WORKSPACE, dnnl_query_workspace_md, DNNL_MEMORY_ALLOCATE);
  }

  void run(const Buffers& buffers, const Launch& /*launch*/) const override {
    const TeamSize team(threads_);
    if (buffers[Role::input] != bound_[Role::input] ||
        buffers[Role::output] != bound_[Role::output]) {
      check(api().memory_set_data_handle(arguments_[0].memory, buffers[Role::input]));
      check(api().memory_set_data_handle(arguments_[1].memory, buffers[Role::output]));
      bound_ = buffers;
    }
    check(api().primitive_execute(primitive_.get(), stream_.get(),
                                  static_cast<int>(arguments_.size()), arguments_.data()));
    check(api().stream_wait(stream_.get()));
  }

 private:
  int threads_;
  Owned<dnnl_engine> engine_ = make(api().engine_create, api().engine_destroy, dnnl_cpu, 0);
  Owned<dnnl_stream> stream_ =
      make(api().stream_create, api().stream_destroy, engine_.get(), dnnl_stream_default_flags);
  Owned<dnnl_primitive> primitive_{nullptr, nullptr};
  std::vector<Owned<dnnl_memory>> memories_;
  std::vector<dnnl_exec_arg_t> arguments_;
  mutable Buffers bound_;
};

}  // namespace

std::string onednn_path() {
  const char* chosen = std::getenv("POOLTUNE_ONEDNN");
  const std::string path = chosen != nullptr ? chosen : POOLTUNE_ONEDNN_LIBRARY;
  std::error_code ignored;
  return std::filesystem::exists(path, ignored) ? std::filesystem::absolute(path).string() : "";
}

std::optional<Family> onednn_family() {
  if (onednn_path().empty()) return std::nullopt;
  Family family{.name = "onednn", .purpose = Purpose::baseline, .parameters = {"threads"}};
  // Like ours, it may use fewer threads than the limit where that is faster.
  family.offer = [](const Problem& problem, const Limits& limits) -> std::optional<Offer> {
    const auto* window = std::get_if<WindowProblem>(&problem);
    if (window == nullptr || !algorithm_for(*window)) return std::nullopt;
    return Offer{{{cpu::threads_parameter(limits, limits.threads)}}, {{"threads", limits.threads}}};
  };
  family.prepare = [](const Problem& problem, const Settings& settings, const Limits&) {
    return std::make_unique<OneDnnKernel>(std::get<WindowProblem>(problem),
                                          static_cast<int>(settings.at("threads")));
  };
  return family;
}

std::string onednn_version() {
  const dnnl_version_t* version = api().version();
  return fmt::format("{}.{}.{}", version->major, version->minor, version->patch);
}

}  // namespace pooltune

#else

namespace pooltune {

std::string onednn_path() { return ""; }
std::optional<Family> onednn_family() { return std::nullopt; }
std::string onednn_version() { throw MachineError("this build has no oneDNN"); }

}  // namespace pooltune

#endif
