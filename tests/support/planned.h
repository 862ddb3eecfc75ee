#pragma once

#include <gtest/gtest.h>
#include <pooltune/pooltune.h>

#include "kernels/problem/to_c.h"
#include "kernels/schedule/family.h"

namespace pooltune::testing {

// A plan of libpooltune, as a kernel that the tuner's checks take.
class Planned : public Kernel {
 public:
  Planned(const pooltune_problem& problem, const pooltune_table* table = nullptr,
          pooltune_options options = {.threads = 3}) {
    if (pooltune_plan_create(&problem, table, &options, &plan_) != POOLTUNE_OK)
      throw std::runtime_error(pooltune_last_error());
  }
  Planned(const Planned&) = delete;
  Planned& operator=(const Planned&) = delete;
  ~Planned() override { pooltune_plan_destroy(plan_); }

  const pooltune_plan_info& info() const { return *pooltune_plan_describe(plan_); }
  pooltune_status call(const pooltune_buffers& buffers, const pooltune_launch& with) const {
    return sizes ? pooltune_run_sized(plan_, *sizes, &buffers, &with)
                 : pooltune_run(plan_, &buffers, &with);
  }

  i64 workspace_bytes() const override {
    size_t bytes = info().workspace_bytes;
    if (sizes) {
      EXPECT_EQ(pooltune_workspace_bytes(plan_, *sizes, &bytes), POOLTUNE_OK);
    }
    return is_given_workspace ? static_cast<i64>(bytes) + 1 : 0;
  }
  void run(const Buffers& buffers, const Launch& launch) const override {
    void* odd = is_given_workspace ? static_cast<char*>(launch.workspace) + 1 : nullptr;
    EXPECT_EQ(call(to_c(buffers), {parallel_for, pool, launch.stream, odd}), POOLTUNE_OK)
        << pooltune_last_error();
  }

  std::optional<pooltune_sizes> sizes;
  bool is_given_workspace = false;
  decltype(pooltune_launch::parallel_for) parallel_for = nullptr;
  void* pool = nullptr;

 private:
  pooltune_plan* plan_ = nullptr;
};

}  // namespace pooltune::testing
