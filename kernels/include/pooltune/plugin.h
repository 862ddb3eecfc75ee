/* The interface of a plugin: a shared library with the user's own kernel, which pooltune sweeps,
 * verifies and times like one of its own. C99 and C++. */
#ifndef POOLTUNE_PLUGIN_H
#define POOLTUNE_PLUGIN_H

#include "problem.h"

#define POOLTUNE_PLUGIN_VERSION 1

/* A plugin's flags. This one spares it the checks on data with NaN. */
#define POOLTUNE_PLUGIN_DROPS_NAN 1u
/* Its buffers will be aligned to so many bytes: a power of two, up to 256. Without this flag they
 * have only the alignment of their elements. */
#define POOLTUNE_PLUGIN_ALIGNMENT(bytes) ((uint32_t)(bytes) << 16)

typedef struct pooltune_parameter {
  const char* name;      /* lower-case letters, digits and _ */
  const int64_t* values; /* the first is the default */
  int32_t value_count;
} pooltune_parameter;

/* In each function, `values` holds one value per parameter, in the order of `parameters`. */
typedef struct pooltune_plugin {
  int32_t version; /* POOLTUNE_PLUGIN_VERSION */
  int32_t backend; /* POOLTUNE_CPU, POOLTUNE_CUDA or POOLTUNE_ROCM */
  uint32_t flags;
  const char* name; /* as a parameter's; it is the family in schedules */

  /* A plugin without parameters is a baseline. A parameter named "threads" is held to the limit. */
  const pooltune_parameter* parameters;
  int32_t parameter_count;

  /* Whether it can run the problem with these values. Should be cheap. */
  int (*takes)(const pooltune_problem* problem, const int64_t* values);
  /* Does all set-up, which is not timed, and gives a state for `run`; null if it failed.
   * `threads` is the most that it may use. */
  void* (*prepare)(const pooltune_problem* problem, const int64_t* values, int32_t threads);
  /* On a GPU it enqueues its work on `stream`, and does not wait. Gives 0, or its own error code.
   */
  int (*run)(void* state, const pooltune_buffers* buffers, void* stream);
  void (*destroy)(void* state);
} pooltune_plugin;

#ifdef __cplusplus
extern "C" {
#endif

/* The one function that a plugin exports. What it points to must stay valid. */
__attribute__((visibility("default"))) const pooltune_plugin* pooltune_get_plugin(void);

#ifdef __cplusplus
}
#endif

#endif
