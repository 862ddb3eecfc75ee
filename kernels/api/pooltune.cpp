// The C functions. No exception gets past them.
#include <pooltune/pooltune.h>

#include <array>
#include <cstdio>
#include <cstring>

#include "kernels/api/c_problem.h"
#include "kernels/api/from_c.h"
#include "kernels/api/plan.h"
#include "kernels/api/table.h"
#include "kernels/base/error.h"

struct pooltune_plan : pooltune::Plan {
  using Plan::Plan;
};

namespace pooltune {
namespace {

// Of fixed size, since it also has to say that memory ran out.
thread_local std::array<char, 1024> last_error{};

pooltune_status fail(pooltune_status status, const char* message) {
  (void)std::snprintf(last_error.data(), last_error.size(), "%s", message);
  return status;
}

template <class Work>
pooltune_status guarded(const Work& work) {
  try {
    work();
    return POOLTUNE_OK;
  } catch (const InputError& error) {
    return fail(POOLTUNE_INVALID_ARGUMENT, error.what());
  } catch (const std::bad_alloc&) {
    return fail(POOLTUNE_OUT_OF_MEMORY, "out of memory");
  } catch (const std::length_error&) {
    return fail(POOLTUNE_OUT_OF_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return fail(POOLTUNE_DEVICE_ERROR, error.what());
  } catch (...) {
    return fail(POOLTUNE_DEVICE_ERROR, "the caller's thread pool threw an exception");
  }
}

template <class Value>
Value& required(Value* pointer, const char* name) {
  if (pointer == nullptr) throw InputError("{} is null", name);
  return *pointer;
}

}  // namespace
}  // namespace pooltune

using pooltune::guarded;
using pooltune::required;

const char* pooltune_last_error() { return pooltune::last_error.data(); }

const char* pooltune_version() { return POOLTUNE_VERSION; }

pooltune_status pooltune_describe_window(const pooltune_window* window, pooltune_problem* problem) {
  return guarded([&] {
    required(problem, "problem") = pooltune::to_c(pooltune::from_c(required(window, "window")));
  });
}

const pooltune_entry* pooltune_find(const pooltune_table* table, const char* name) {
  for (const pooltune_entry& entry : pooltune::entries_of(table)) {
    if (name != nullptr && entry.name != nullptr && std::strcmp(entry.name, name) == 0)
      return &entry;
  }
  return nullptr;
}

pooltune_status pooltune_plan_create(const pooltune_problem* problem, const pooltune_table* table,
                                     const pooltune_options* options, pooltune_plan** plan) {
  return guarded([&] {
    required(plan, "plan") = nullptr;
    *plan = new pooltune_plan(pooltune::from_c(required(problem, "problem")), table,
                              options != nullptr ? *options : pooltune_options{});
  });
}

const pooltune_plan_info* pooltune_plan_describe(const pooltune_plan* plan) {
  return plan != nullptr ? &plan->info() : nullptr;
}

void pooltune_plan_destroy(pooltune_plan* plan) { delete plan; }

pooltune_status pooltune_run(const pooltune_plan* plan, const pooltune_buffers* buffers,
                             const pooltune_launch* launch) {
  static constexpr pooltune_launch kPlain{};
  return guarded([&] {
    required(plan, "plan").run(required(buffers, "buffers"), launch != nullptr ? *launch : kPlain);
  });
}
