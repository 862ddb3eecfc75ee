#include "tests/support/fenced_tensors.h"

#include <sys/mman.h>
#include <unistd.h>

#include "tuner/verify/dataset.h"

namespace pooltune::testing {
namespace {

class Fenced {
 public:
  explicit Fenced(i64 bytes)
      : page_(sysconf(_SC_PAGESIZE)),
        bytes_(bytes),
        usable_(round_up(bytes, page_)),
        mapping_(static_cast<char*>(
            mmap(nullptr, usable_ + 2 * page_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))) {
    mprotect(mapping_ + page_, usable_, PROT_READ | PROT_WRITE);
  }
  explicit Fenced(const std::optional<TensorSpec>& tensor) : Fenced(tensor ? tensor->bytes() : 0) {}
  ~Fenced() { munmap(mapping_, usable_ + 2 * page_); }
  Fenced(const Fenced&) = delete;
  Fenced& operator=(const Fenced&) = delete;

  void* data(bool at_end) const { return mapping_ + page_ + (at_end ? usable_ - bytes_ : 0); }

 private:
  i64 page_;
  i64 bytes_;
  i64 usable_;
  char* mapping_;
};

}  // namespace

void run_between_fences(const Problem& problem, const Kernel& kernel) {
  const Tensors tensors = tensors_of(problem);
  const Fenced input(tensors.input);
  const Fenced second(tensors.second);
  const Fenced output(tensors.output);
  const Fenced indices(tensors.indices);
  const Fenced workspace(round_up(kernel.workspace_bytes(), 256));
  for (const bool at_end : {false, true}) {
    generate_second_input(problem, Dataset::scaled, second.data(at_end));
    kernel.run({input.data(at_end), second.data(at_end), output.data(at_end), indices.data(at_end)},
               {.workspace = workspace.data(at_end)});
  }
}

}  // namespace pooltune::testing
