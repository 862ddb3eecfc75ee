/* A pooling problem in canonical form, as the library and plugins see it. C99 and C++. */
#ifndef POOLTUNE_PROBLEM_H
#define POOLTUNE_PROBLEM_H

#include <stdint.h>

/* The structs hold these as int32_t, since the size of an enum is the compiler's choice. */
enum {
  POOLTUNE_MAX_POOL,
  POOLTUNE_AVG_POOL,
  POOLTUNE_LP_POOL,
  POOLTUNE_SEQUENCE_POOL,
  POOLTUNE_BILINEAR_SAMPLE,
  POOLTUNE_ROI_ALIGN
};
enum {
  POOLTUNE_F32,
  POOLTUNE_F64,
  POOLTUNE_F16,
  POOLTUNE_BF16,
  POOLTUNE_I8,
  POOLTUNE_U8,
  POOLTUNE_I32,
  POOLTUNE_I64
};
enum { POOLTUNE_CHANNELS_FIRST, POOLTUNE_CHANNELS_LAST };
enum { POOLTUNE_HALF_EVEN, POOLTUNE_HALF_AWAY };
enum {
  POOLTUNE_NO_INDICES,
  POOLTUNE_PLANE_INDICES, /* for sequence_pool: rows */
  POOLTUNE_WINDOW_INDICES,
  POOLTUNE_TENSOR_INDICES,
  POOLTUNE_COLUMN_MAJOR_INDICES
};
enum {
  POOLTUNE_SUM,
  POOLTUNE_AVERAGE,
  POOLTUNE_SQRT,
  POOLTUNE_MAX,
  POOLTUNE_MIN,
  POOLTUNE_FIRST,
  POOLTUNE_LAST
};
enum { POOLTUNE_CPU, POOLTUNE_CUDA, POOLTUNE_ROCM };

/* Window o has its taps at o * stride - pad_begin + t * dilation, for t below kernel. If adaptive,
 * it is [floor(o * in / out), ceil((o + 1) * in / out)) instead. An average's divisor counts the
 * taps in [counted_begin, counted_end). */
typedef struct pooltune_axis {
  int64_t in, out, kernel, stride, dilation, pad_begin, counted_begin, counted_end, adaptive;
} pooltune_axis;

/* Members that the operator does not use are ignored. Compiled tables hold this struct in arrays,
 * so it never changes; a new kind of problem gets a new `op`. */
typedef struct pooltune_problem {
  int32_t op, dtype, layout;
  int32_t rank;     /* spatial axes: 1 to 3 */
  int64_t batch;    /* sequence_pool: the number of sequences */
  int64_t channels; /* sequence_pool: the width */
  /* Depth, height and width; the first 3 - rank have extent 1. The sampling operators use `in` and,
   * for roi_align, `out` of the last two. sequence_pool has its rows in the last one's `in`. */
  pooltune_axis axes[3];

  int32_t indices, index_dtype;
  int32_t rounding;       /* of an integer average */
  int32_t reduce;         /* sequence_pool, roi_align */
  int64_t divisor;        /* of an average; 0 counts taps */
  double p;               /* lp_pool */
  double pad_value;       /* sequence_pool */
  int64_t samples;        /* bilinear_sample: points per image; roi_align: boxes */
  int64_t max_y, max_x;   /* bilinear_sample */
  double spatial_scale;   /* roi_align, as are the next two */
  int64_t sampling_ratio; /* 0 or less: adaptive */
  int64_t aligned;
} pooltune_problem;

/* Dense, row-major tensors in the device's memory. One that is written must not overlap any other.
 * They need only the alignment of their element type. New members come at the end, and are touched
 * only for problems that have them. */
typedef struct pooltune_buffers {
  const void* input;
  const void* second; /* int64_t offsets, coordinates or boxes; else null */
  void* output;
  void* indices; /* null unless the problem has them */
} pooltune_buffers;

#endif
