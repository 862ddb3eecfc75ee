#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "kernels/problem/problem.h"
#include "kernels/schedule/space.h"

namespace pooltune {

// Runs tasks, possibly at the same time, and returns when all are done.
class ThreadPool {
 public:
  using Task = void (*)(const void* context, int index);

  virtual ~ThreadPool() = default;
  virtual void run(int tasks, Task task, const void* context) const = 0;
};

// What a kernel runs with, apart from its tensors.
struct Launch {
  const ThreadPool* pool = nullptr;  // CPU; null for OpenMP
  void* stream = nullptr;            // GPU; null for the default stream
  void* workspace = nullptr;         // Kernel::workspace_bytes(), aligned to 256, uninitialised
  const Sizes* sizes = nullptr;      // null for the problem's own; see Kernel::stretch
};

// A family's code, made ready for one problem and schedule. `run` allocates nothing, and may be
// called from several threads at once. On a GPU it only enqueues work.
class Kernel {
 public:
  virtual ~Kernel() = default;
  virtual void run(const Buffers& buffers, const Launch& launch) const = 0;
  virtual i64 workspace_bytes() const { return 0; }

  // Which sizes a launch may give, apart from the problem's own. None gives an empty output.
  enum class Stretch { none, smaller, any };
  virtual Stretch stretch() const { return Stretch::none; }
  virtual i64 workspace_bytes_at(Sizes /*sizes*/) const { return workspace_bytes(); }
};

struct Limits {
  int threads = 1;    // the most that a CPU schedule may use
  bool cold = false;  // calls will find no data in cache; a hint for default schedules
};

// How a family would run one problem.
struct Offer {
  Space space;
  Settings preferred;  // the untuned choice; the member of the space nearest to it is taken
  // An estimate of the time that `preferred` takes, above 0, in any unit that a backend's families
  // share. The cheapest family gives the problem's default schedule.
  double cost = 1;
};

enum class Purpose {
  candidate,
  baseline,  // timed beside candidates, checked on values and finite data only, never stored
  floor,     // moves the problem's bytes and computes nothing
};

// One algorithm.
struct Family {
  std::string name;
  Purpose purpose = Purpose::candidate;
  std::vector<std::string> parameters;  // every name that its spaces can have
  // Nothing if the family does not take the problem, which is never empty. Cheap.
  std::function<std::optional<Offer>(const Problem&, const Limits&)> offer;
  // The settings are in the space that was offered. Throws MachineError if the device or a
  // vendor's library refuses.
  std::function<std::unique_ptr<Kernel>(const Problem&, const Settings&, const Limits&)> prepare;
};

}  // namespace pooltune
