// `segments`: sequence_pool, and global pooling with few windows. Threads get equal numbers of rows
// whatever the lengths; a segment that they share is joined from their partial results.

#include "kernels/cpu/segments/segments.h"
#include "kernels/cpu/effort.h"
#include "kernels/cpu/parallel.h"
#include "kernels/cpu/simd/target.h"
#include "kernels/cpu/streaming.h"
#include "kernels/cpu/window/renumbering.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/families/segments.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/segments/reducer-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pooltune::cpu::HWY_NAMESPACE {
namespace {

// Reduces a task's share, or with `kJoin` joins them all.
using Stage = void(const SegmentPlan&, const Buffers&, void* workspace, i64 task);
constexpr i64 kJoin = -1;

template <class Op>
void run_stage(const SegmentPlan& plan, const Buffers& buffers, void* workspace, i64 task) {
  constexpr bool kHasMinimum = Op::kSelects && sizeof(typename Op::Element) > 1;
  SegmentReducer<std::conditional_t<kHasMinimum, Signed<Op>, Op>> reducer(plan, buffers, workspace);
  if (task == kJoin) return reducer.join_shares();
  reducer.reduce_share(task);
}

struct Stages {
  static constexpr Packing kPacking = Packing::batched;
  static constexpr bool kMayNotPack = true;
  static constexpr bool kTakesRare = true;

  static Watched<Stage> of(const Arithmetic& arithmetic) {
    Watched<Stage> stages;
    with_reducer<Stages>(arithmetic, [&]<class Op>() {
      // Only the fastest reducers gain from a second version.
      using Careful = typename Op::Careful;
      if constexpr (kNeedsWatch<Op> && kIsHot<Op> && !Op::kIndexed) {
        stages = {run_stage<Op>, run_stage<Careful>};
      } else {
        stages = {run_stage<Careful>};
      }
    });
    return stages;
  }
};

Arithmetic arithmetic_for(const Segments& segments, i64 chain) {
  Demands demands = segments.demands(chain);
  demands.may_pack = segments.width * size_of(segments.window.dtype) >= kVectorBytes;
  return arithmetic_in<Stages>(demands).value();
}

class SegmentKernel : public Kernel {
 public:
  SegmentKernel(const Segments& segments, const Settings& settings)
      : rows_per_addition_(segments.width < kVectorBytes / 4
                               ? kNarrowBatch * (kVectorBytes / 4 / segments.width)
                               : settings.at("batch")),
        short_(engine_for(segments, settings, segments.length)),
        long_(engine_for(segments, settings,
                         segments.length > 0 ? segments.length : segments.rows)) {}

  i64 workspace_bytes() const override { return long_.plan.workspace_bytes(); }

  Stretch stretch() const override {
    return long_.plan.segments.length == 0 ? Stretch::smaller : Stretch::none;
  }

  void run(const Buffers& buffers, const Launch& launch) const override {
    // Whether a sum needs wider lanes depends on the offsets, which are known only now.
    const Segments segments = long_.plan.segments.sized_for(launch);
    const bool is_long = long_.plan.arithmetic.lane_bytes != short_.plan.arithmetic.lane_bytes &&
                         Bounds(segments, buffers).longest() / rows_per_addition_ > kMaxF32Chain;
    const Engine& engine = is_long ? long_ : short_;
    // A task without rows would leave no partial result to join.
    const SegmentPlan plan{segments, engine.plan.arithmetic, engine.plan.pace,
                           std::clamp<i64>(segments.rows, 1, engine.plan.tasks)};
    const auto stage = [&](i64 task, bool careful) {
      (careful ? engine.stages.careful : engine.stages.fast)(plan, buffers, launch.workspace, task);
    };
    const bool can_lose_nan = engine.stages.careful != nullptr;
    parallel_for(launch, plan.tasks, [&](i64 task) {
      run_watched(can_lose_nan, [&](bool careful) { stage(task, careful); });
    });
    if (plan.tasks > 1) stage(kJoin, can_lose_nan);
  }

 private:
  struct Engine {
    SegmentPlan plan;
    Watched<Stage> stages;
  };

  Engine engine_for(const Segments& segments, const Settings& settings, i64 longest) const {
    const Arithmetic arithmetic = arithmetic_for(segments, longest / rows_per_addition_);
    return {{segments, arithmetic, pace_of(settings, arithmetic.dtype), settings.at("threads")},
            Stages::of(arithmetic)};
  }

  i64 rows_per_addition_;
  Engine short_;
  Engine long_;
};

double cycles_for(const Segments& segments) {
  constexpr double kCyclesPerTotal = 4;
  constexpr double kCyclesPerSegment = 40;
  constexpr double kCyclesToStart = 150;
  const Arithmetic arithmetic = arithmetic_for(segments, 1);
  const i64 lanes = lanes_of(arithmetic);
  const double count = real(segments.count);
  const double outputs = count * vectors_for(segments.width, lanes);
  const double loads = segments.width < lanes
                           ? real(segments.rows) / real(lanes / segments.width) + count
                           : real(segments.rows) * vectors_for(segments.width, lanes);
  return Effort{.loads = loads * (segments.width % lanes == 0 ? kSequentialLoad : kRaggedLoad),
                .merges = loads,
                .stores = outputs,
                .overhead = kCyclesPerTotal * outputs + kCyclesPerSegment * count + kCyclesToStart}
      .cycles(arithmetic);
}

std::optional<Offer> offer(const Problem& problem, const Limits& limits) {
  const std::optional<Segments> segments = Segments::of(problem);
  if (!segments || segments->reduce == SequenceReduction::first ||
      segments->reduce == SequenceReduction::last) {
    return std::nullopt;
  }
  const i64 vectors =
      segments->width / std::max(lanes_of(arithmetic_for(*segments, 1)), kVectorBytes / 4);
  Offer offer;
  const Operands operands = operands_of(problem);
  rate_offer(offer, operands.bytes(), limits, cycles_for(*segments), segments->rows);
  // The largest batch is always there, since the kernel can go over to wider lanes.
  const i64 typical_rows = segments->rows / segments->count;
  offer_pace(offer, problem, vectors, segments->rows, [&](i64 batch) {
    return batch == kLargestBatch ||
           ((segments->length > 0 ? 1 : 4) * typical_rows / batch <= kMaxF32Chain);
  });
  // For narrow rows, "unroll" is how many vectors a short segment may have.
  if (vectors == 0) {
    const i64 typical = typical_rows * segments->width / (kVectorBytes / 4);
    offer.space.parameters[1].values = {1, 2, 8};
    offer.preferred["unroll"] = typical < 1 ? 2 : (typical < 8 ? 8 : 1);
  }
  offer_streaming(offer, operands, limits, Prefetches::from_last_cache, false);
  return offer;
}

std::unique_ptr<Kernel> prepare(const Problem& problem, const Settings& settings,
                                const Limits& /*limits*/) {
  const Segments segments = Segments::of(problem).value();
  const i64 threads = settings.at("threads");
  return with_tensor_indices(std::make_unique<SegmentKernel>(segments, settings), segments.window,
                             threads);
}

}  // namespace

Family segments_family() {
  return {"segments", Purpose::candidate, {"batch", "stream", "threads", "unroll"}, offer, prepare};
}

}  // namespace pooltune::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pooltune::cpu {
POOLTUNE_EXPORT_FAMILY(segments_family)
}  // namespace pooltune::cpu
#endif
