/* pooltune's own default kernels as a plugin, made SLOWDOWN times slower by waiting after each
 * call. It is the regression that the gate's measurement has to catch. */
#include <pooltune/plugin.h>
#include <pooltune/pooltune.h>
#include <time.h>

static double seconds_now(void) {
  struct timespec now;
  timespec_get(&now, TIME_UTC);
  return (double)(now.tv_sec % 100000) + 1e-9 * (double)now.tv_nsec;
}

static int takes(const pooltune_problem* problem, const int64_t* values) {
  (void)values;
  return problem->op <= POOLTUNE_LP_POOL;
}

static void* prepare(const pooltune_problem* problem, const int64_t* values, int32_t threads) {
  (void)values;
  const pooltune_options options = {.threads = threads};
  pooltune_plan* plan = NULL;
  pooltune_plan_create(problem, NULL, &options, &plan);
  return plan;
}

static int run(void* plan, const pooltune_buffers* buffers, void* stream) {
  (void)stream;
  const double start = seconds_now();
  const pooltune_status status = pooltune_run(plan, buffers, NULL);
  const double end = start + SLOWDOWN * (seconds_now() - start);
  while (seconds_now() < end) {
  }
  return (int)status;
}

static void destroy(void* plan) { pooltune_plan_destroy(plan); }

const pooltune_plugin* pooltune_get_plugin(void) {
  /* One value, so that it is a family and `bench` is about it. */
  static const int64_t only[] = {0};
  static const pooltune_parameter parameter = {"variant", only, 1};
  static const pooltune_plugin plugin = {POOLTUNE_PLUGIN_VERSION,
                                         POOLTUNE_CPU,
                                         0,
                                         "slowed",
                                         &parameter,
                                         1,
                                         takes,
                                         prepare,
                                         run,
                                         destroy};
  return &plugin;
}
