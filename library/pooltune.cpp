// The C functions. No exception gets past them.
#include <pooltune/pooltune.h>

#include <array>
#include <cstdio>
#include <cstring>

#include "kernels/base/error.h"
#include "kernels/base/float_state.h"
#include "kernels/problem/from_c.h"
#include "kernels/problem/to_c.h"
#include "library/loaded_table.h"
#include "library/plan.h"
#include "library/table.h"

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

template <class FloatState = DefaultFloatState, class Work>
pooltune_status guarded(const Work& work) {
  const FloatState state;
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

pooltune_status run(const pooltune_plan* plan, Sizes sizes, const pooltune_buffers* buffers,
                    const pooltune_launch* launch) {
  static constexpr pooltune_launch kPlain{};
  return guarded<KernelFloatState>([&] {
    required(plan, "plan")
        .run(sizes, required(buffers, "buffers"), launch != nullptr ? *launch : kPlain);
  });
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

pooltune_status pooltune_table_load(const char* path, pooltune_table** table) {
  return guarded([&] {
    required(table, "table") = nullptr;
    *table = new pooltune::LoadedTable(&required(path, "path"));
  });
}

void pooltune_table_destroy(pooltune_table* table) {
  delete static_cast<pooltune::LoadedTable*>(table);
}

const pooltune_entry* pooltune_find(const pooltune_table* table, const char* name) {
  const pooltune_entry* entry = nullptr;
  guarded([&] { entry = &pooltune::entry_named(table, &required(name, "name")); });
  return entry;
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

void pooltune_plan_destroy(pooltune_plan* plan) {
  guarded([&] { delete plan; });
}

pooltune_status pooltune_run(const pooltune_plan* plan, const pooltune_buffers* buffers,
                             const pooltune_launch* launch) {
  const pooltune::Sizes own = plan != nullptr ? plan->sizes() : pooltune::Sizes{};
  return pooltune::run(plan, own, buffers, launch);
}

pooltune_status pooltune_run_sized(const pooltune_plan* plan, pooltune_sizes sizes,
                                   const pooltune_buffers* buffers, const pooltune_launch* launch) {
  return pooltune::run(plan, {sizes.batch, sizes.count}, buffers, launch);
}

pooltune_status pooltune_workspace_bytes(const pooltune_plan* plan, pooltune_sizes sizes,
                                         size_t* bytes) {
  return guarded<pooltune::KernelFloatState>([&] {
    required(bytes, "bytes") = required(plan, "plan").workspace_bytes({sizes.batch, sizes.count});
  });
}
