/* Runs one layer of an exported table on raw tensors: pool_file NAME <input >output */
#include <stdio.h>
#include <stdlib.h>

#include "tuned.h"

static int fail(const char* message) {
  fprintf(stderr, "pool_file: %s\n", message);
  return 1;
}

static int pool(const pooltune_plan* plan, void* input, void* output) {
  const pooltune_plan_info* info = pooltune_plan_describe(plan);
  const pooltune_buffers buffers = {.input = input, .output = output};
  if (fread(input, 1, info->input_bytes, stdin) != info->input_bytes)
    return fail("the input is too short");
  if (pooltune_run(plan, &buffers, NULL) != POOLTUNE_OK) return fail(pooltune_last_error());
  if (fwrite(output, 1, info->output_bytes, stdout) != info->output_bytes)
    return fail("cannot write the output");
  return 0;
}

int main(int argc, char** argv) {
  const pooltune_entry* layer = argc == 2 ? pooltune_find(&pooltune_tuned, argv[1]) : NULL;
  if (layer == NULL) return fail("give the name of a layer in tuned.h");

  pooltune_plan* plan = NULL;
  if (pooltune_plan_create(&layer->problem, &pooltune_tuned, NULL, &plan) != POOLTUNE_OK)
    return fail(pooltune_last_error());
  const pooltune_plan_info* info = pooltune_plan_describe(plan);
  const char* const sources[] = {"the default", "a neighbour's", "tuned"};
  fprintf(stderr, "%s (%s) on %s\n", info->schedule, sources[info->source], info->device_class);

  void* input = malloc(info->input_bytes);
  void* output = malloc(info->output_bytes);
  const int status = input && output ? pool(plan, input, output) : fail("out of memory");
  free(input);
  free(output);
  pooltune_plan_destroy(plan);
  return status;
}
