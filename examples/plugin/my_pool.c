/* A pooltune plugin: 2-D max pooling of f32, channels-last, with one tunable parameter.
 *
 *   cc -O3 -march=native -shared -fPIC my_pool.c -o libmy_pool.so
 *   pooltune tune layers.json --plugin libmy_pool.so
 */
#include <math.h>
#include <pooltune/plugin.h>
#include <stdlib.h>

enum { kMostChannels = 256 };

typedef struct State {
  pooltune_problem problem;
  int64_t block; /* channels that are reduced together */
} State;

static int takes(const pooltune_problem* p, const int64_t* values) {
  (void)values;
  return p->op == POOLTUNE_MAX_POOL && p->dtype == POOLTUNE_F32 && p->rank == 2 &&
         p->layout == POOLTUNE_CHANNELS_LAST && p->indices == POOLTUNE_NO_INDICES &&
         !p->axes[1].adaptive && !p->axes[2].adaptive;
}

static void* prepare(const pooltune_problem* problem, const int64_t* values, int32_t threads) {
  (void)threads;
  State* state = malloc(sizeof(State));
  if (state) *state = (State){*problem, values[0]};
  return state;
}

/* One window of `count` channels; `image` points at the first of them. */
static void reduce(const pooltune_problem* p, const float* image, int64_t oy, int64_t ox,
                   int64_t count, float* out) {
  const pooltune_axis *h = &p->axes[1], *w = &p->axes[2];
  float best[kMostChannels];
  for (int64_t c = 0; c < count; ++c) best[c] = -INFINITY;
  for (int64_t i = 0, y = oy * h->stride - h->pad_begin; i < h->kernel; ++i, y += h->dilation) {
    for (int64_t j = 0, x = ox * w->stride - w->pad_begin; j < w->kernel; ++j, x += w->dilation) {
      if (y < 0 || y >= h->in || x < 0 || x >= w->in) continue;
      const float* pixel = image + (y * w->in + x) * p->channels;
      for (int64_t c = 0; c < count; ++c) best[c] = pixel[c] > best[c] ? pixel[c] : best[c];
    }
  }
  for (int64_t c = 0; c < count; ++c) out[c] = best[c];
}

static int run(void* opaque, const pooltune_buffers* buffers, void* stream) {
  (void)stream;
  const State* state = opaque;
  const pooltune_problem* p = &state->problem;
  const float* image = buffers->input;
  float* out = buffers->output;
  for (int64_t n = 0; n < p->batch; ++n, image += p->axes[1].in * p->axes[2].in * p->channels) {
    for (int64_t oy = 0; oy < p->axes[1].out; ++oy) {
      for (int64_t ox = 0; ox < p->axes[2].out; ++ox, out += p->channels) {
        for (int64_t c = 0; c < p->channels; c += state->block) {
          const int64_t left = p->channels - c;
          reduce(p, image + c, oy, ox, left < state->block ? left : state->block, out + c);
        }
      }
    }
  }
  return 0;
}

const pooltune_plugin* pooltune_get_plugin(void) {
  static const int64_t blocks[] = {64, 16, kMostChannels};
  static const pooltune_parameter parameters[] = {{"block", blocks, 3}};
  static const pooltune_plugin plugin = {
      .version = POOLTUNE_PLUGIN_VERSION,
      .backend = POOLTUNE_CPU,
      .flags = POOLTUNE_PLUGIN_DROPS_NAN, /* `>` is false for NaN */
      .name = "my_pool",
      .parameters = parameters,
      .parameter_count = 1,
      .takes = takes,
      .prepare = prepare,
      .run = run,
      .destroy = free,
  };
  return &plugin;
}
