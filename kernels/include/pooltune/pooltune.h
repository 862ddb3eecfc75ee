/* libpooltune: runs pooling with the schedules that `pooltune export --format cpp` wrote down.
 * C99 and C++. Every function may be called from several threads at once, also on one plan.
 * A struct of zeros asks for the defaults. No result depends on a thread's floating-point state,
 * and no call changes that state, or the thread's current GPU. */
#ifndef POOLTUNE_POOLTUNE_H
#define POOLTUNE_POOLTUNE_H

#include <stddef.h>

#include "problem.h"

#define POOLTUNE_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/* Errors */

typedef enum pooltune_status {
  POOLTUNE_OK,
  POOLTUNE_INVALID_ARGUMENT,
  POOLTUNE_DEVICE_ERROR, /* there is no such device, or it refused */
  POOLTUNE_OUT_OF_MEMORY
} pooltune_status;

/* Why the calling thread's last failed call failed. Valid until its next one. */
POOLTUNE_API const char* pooltune_last_error(void);
POOLTUNE_API const char* pooltune_version(void);

/* Problems */

enum { POOLTUNE_PAD_GIVEN, POOLTUNE_PAD_SAME, POOLTUNE_PAD_SAME_LOWER };
enum { POOLTUNE_FLOOR, POOLTUNE_CEIL, POOLTUNE_CEIL_KEEP };
enum { POOLTUNE_COUNT_INPUT, POOLTUNE_COUNT_PADDED, POOLTUNE_COUNT_FULL };

/* Max, average or Lp pooling as frameworks describe it. Each array starts with its `rank` spatial
 * axes, slowest first. An axis has a kernel, or else an output size, or else one global window. */
typedef struct pooltune_window {
  int32_t op, dtype, layout, rank;
  int64_t batch, channels, size[3];
  int64_t kernel[3];
  int64_t stride[3];   /* 0: the kernel */
  int64_t dilation[3]; /* 0: 1 */
  int64_t pad_begin[3], pad_end[3];
  int64_t output_size[3];
  int32_t padding;           /* POOLTUNE_PAD_GIVEN and so on */
  int32_t ceil_mode;         /* POOLTUNE_FLOOR and so on */
  int32_t count_include_pad; /* POOLTUNE_COUNT_INPUT and so on */
} pooltune_window;

/* Gives a problem without indices, with p = 2, whose other members may then be set. */
POOLTUNE_API pooltune_status pooltune_describe_window(const pooltune_window* window,
                                                      pooltune_problem* problem);

/* Tables */

#define POOLTUNE_TABLE_FORMAT 1

typedef struct pooltune_entry {
  const char* name;
  int32_t backend;
  const char* device_class;
  int32_t threads; /* the limit that it was tuned under; 0 on a GPU */
  int32_t cold;    /* whether it was tuned with --cache cold */
  const char* schedule;
  double time_us;
  pooltune_problem problem;
} pooltune_entry;

typedef struct pooltune_table {
  int32_t format;      /* of the entries; those of any but POOLTUNE_TABLE_FORMAT are not read */
  const char* version; /* of the pooltune that wrote it */
  size_t count;
  const pooltune_entry* entries;
} pooltune_table;

/* Reads a file that `pooltune export --format json` wrote. On failure *table is null. */
POOLTUNE_API pooltune_status pooltune_table_load(const char* path, pooltune_table** table);
/* Only for a table that was loaded, or null. Plans do not need it, but their `entry` lies in it. */
POOLTUNE_API void pooltune_table_destroy(pooltune_table* table);

/* The first entry of that name. Null, with a last error, if there is none, or if entries of
 * different problems have the name. */
POOLTUNE_API const pooltune_entry* pooltune_find(const pooltune_table* table, const char* name);

/* Plans */

typedef struct pooltune_plan pooltune_plan;

typedef struct pooltune_options {
  int32_t backend;          /* POOLTUNE_CPU, POOLTUNE_CUDA or POOLTUNE_ROCM */
  int32_t device;           /* which of the backend's devices */
  int32_t threads;          /* the most tasks that a CPU call is cut into; 0: OpenMP's threads */
  int32_t cold;             /* prefer entries that were tuned with --cache cold */
  const char* device_class; /* take the entries of this class, and not of the device's own */
} pooltune_options;

enum { POOLTUNE_FROM_DEFAULT, POOLTUNE_FROM_NEIGHBOUR, POOLTUNE_FROM_TUNED };

typedef struct pooltune_plan_info {
  int32_t source;              /* POOLTUNE_FROM_DEFAULT and so on */
  const pooltune_entry* entry; /* in the caller's table; null for the default */
  const char* schedule;        /* empty for a problem without output */
  const char* device_class;    /* the device's own */
  size_t input_bytes, second_bytes, output_bytes, indices_bytes, workspace_bytes;
} pooltune_plan_info;

/* Takes the problem's own entry, or else the nearest one, or else the default schedule. An entry
 * that this library cannot run is passed over. `table` and `options` may be null. On a GPU this
 * compiles the kernel. On failure *plan is null. */
POOLTUNE_API pooltune_status pooltune_plan_create(const pooltune_problem* problem,
                                                  const pooltune_table* table,
                                                  const pooltune_options* options,
                                                  pooltune_plan** plan);
/* Valid as long as the plan. */
POOLTUNE_API const pooltune_plan_info* pooltune_plan_describe(const pooltune_plan* plan);
POOLTUNE_API void pooltune_plan_destroy(pooltune_plan* plan);

/* Running */

typedef void (*pooltune_task)(const void* context, int index);

typedef struct pooltune_launch {
  /* CPU: calls task(context, i) for each i below `tasks`, in any order and on any threads, and
   * returns when all are done. Null for OpenMP. */
  void (*parallel_for)(void* pool, int tasks, pooltune_task task, const void* context);
  void* pool;
  void* stream; /* GPU: a cudaStream_t or hipStream_t */
  /* `workspace_bytes` of the device's memory at any address, for this call alone. On the CPU it may
   * be null; the calling thread then keeps one of its own. */
  void* workspace;
} pooltune_launch;

/* On a GPU it only enqueues the work. `launch` may be null. Buffers that overlap are refused, and
 * on the CPU so are offsets and image numbers that do not fit the input. On a GPU such values give
 * meaningless results, but no access outside the buffers. */
POOLTUNE_API pooltune_status pooltune_run(const pooltune_plan* plan,
                                          const pooltune_buffers* buffers,
                                          const pooltune_launch* launch);

/* What may differ from one call of a plan to the next. */
typedef struct pooltune_sizes {
  int64_t batch; /* images, or sequences */
  int64_t count; /* sequence_pool: the rows of all sequences; roi_align: boxes; else ignored */
} pooltune_sizes;

/* The same, with these sizes in place of the problem's. */
POOLTUNE_API pooltune_status pooltune_run_sized(const pooltune_plan* plan, pooltune_sizes sizes,
                                                const pooltune_buffers* buffers,
                                                const pooltune_launch* launch);
/* The workspace of such a call. */
POOLTUNE_API pooltune_status pooltune_workspace_bytes(const pooltune_plan* plan,
                                                      pooltune_sizes sizes, size_t* bytes);

#ifdef __cplusplus
}
#endif

#endif
