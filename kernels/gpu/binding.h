#pragma once

#include <memory>
#include <string>
#include <vector>

#include "kernels/base/error.h"
#include "kernels/base/shared_library.h"
#include "kernels/gpu/target.h"
#include "kernels/schedule/family.h"

// What a vendor has to supply. Every call throws MachineError if the vendor's library refuses.
namespace pooltune::gpu {

// Of the hungriest entry point of a program.
struct Resources {
  i64 registers = 0;
  i64 spilled_bytes = 0;
  i64 local_bytes = 0;  // per-thread memory off the chip, spills included
};

struct Binary {
  std::string code;
  Resources resources;
};

class Compiler {
 public:
  virtual ~Compiler() = default;

  // Its name and version.
  virtual std::string identity() const = 0;
  // For one thread at a time. hipRTC 5 crashes on an architecture that it does not know.
  virtual Binary compile(const std::string& source, const std::string& arch) const = 0;
};

struct DeviceProperties {
  Target target;
  std::string name;
  std::string bus_id;
  std::string driver_version;
  i64 memory_bytes = 0;
  i64 last_cache_bytes = 0;
};

// A vendor's object, released with its last owner.
using Handle = std::shared_ptr<void>;

// A one-dimensional grid.
struct Grid {
  unsigned blocks = 0;
  unsigned threads = 0;
  unsigned shared_bytes = 0;
};

// One device's driver. All but `properties` need an Activation on their thread, as does the release
// of a Handle.
class Driver {
 public:
  virtual ~Driver() = default;

  virtual DeviceProperties properties() const = 0;
  // Makes the device the thread's current one, and gives what `leave` needs to undo that.
  virtual std::intptr_t enter() = 0;
  virtual void leave(std::intptr_t previous) noexcept = 0;
  // Waits for all work on the device.
  virtual void synchronize() = 0;

  virtual Handle allocate(size_t bytes) = 0;
  virtual void upload(void* device, const void* host, size_t bytes) = 0;
  virtual void download(void* host, const void* device, size_t bytes) = 0;
  virtual void fill(void* device, unsigned char value, size_t bytes) = 0;

  virtual Handle load_module(const std::string& code) = 0;
  virtual void* function(void* module, const std::string& name) = 0;
  virtual void launch(void* function, const Grid& grid, void* stream, void** arguments) = 0;

  virtual Handle create_stream() = 0;
  virtual Handle create_event() = 0;
  virtual void record(void* event, void* stream) = 0;
  // Both events have completed.
  virtual float milliseconds_between(void* start, void* stop) = 0;

  // What is enqueued on the stream between these two is not run, but becomes a graph to replay.
  virtual void begin_capture(void* stream) = 0;
  virtual Handle end_capture(void* stream) = 0;
  virtual void replay(void* graph, void* stream) = 0;

  // The vendor's own pooling, where it is installed. They may refer to the driver.
  virtual std::vector<Family> baselines() { return {}; }
};

// While it lives, the driver's device is the thread's current one. The caller's own then is again.
class Activation {
 public:
  explicit Activation(Driver& driver) : driver_(driver), previous_(driver.enter()) {}
  ~Activation() { driver_.leave(previous_); }
  Activation(const Activation&) = delete;
  Activation& operator=(const Activation&) = delete;

 private:
  Driver& driver_;
  std::intptr_t previous_;
};

// The same object, released under an Activation. The driver must outlive it.
Handle bound_to(Driver& driver, Handle handle);

struct Binding {
  int (*count_devices)();
  std::unique_ptr<Driver> (*open_driver)(int device);
  std::unique_ptr<Compiler> (*open_compiler)();
};

// Each is defined only in a build that found the vendor's headers.
const Binding& cuda_binding();
const Binding& rocm_binding();

// Looks on the loader's path, and then where the vendor's toolkit is installed. The error ends
// with `cure`.
SharedLibrary open_vendor_library(Vendor vendor, const std::string& file, std::string_view cure);

// Each binding specialises this for its kinds of status.
template <class Status>
std::string describe(Status status);

// A vendor's function that gives a status, of which 0 is success. Calling it checks the status.
template <class Function>
struct Checked;

template <class Status, class... Parameters>
struct Checked<Status(Parameters...)> {
  Status (*unchecked)(Parameters...);  // for destructors, and for a status that needs more words
  const char* name;

  void operator()(Parameters... arguments) const {
    const Status status = unchecked(arguments...);
    if (status != Status{}) throw MachineError("{} failed: {}", name, describe(status));
  }
};

// Owns `object`, and releases it with `release`, whose status nobody could act on.
template <class Object, class Release>
Handle adopt(Object* object, const Checked<Release>& release) {
  return {object,
          [function = release.unchecked](Object* own) { static_cast<void>(function(own)); }};
}

}  // namespace pooltune::gpu

// Declares a member that imports `function` from the member `library`.
// NOLINTBEGIN(bugprone-macro-parentheses): `member` is a name that is being declared.
#define POOLTUNE_CHECKED(member, function)                \
  ::pooltune::gpu::Checked<decltype(::function)> member { \
    POOLTUNE_IMPORT(library, function), #function         \
  }
// NOLINTEND(bugprone-macro-parentheses)
