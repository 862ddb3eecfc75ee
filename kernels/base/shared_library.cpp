#include "kernels/base/shared_library.h"

#include <dlfcn.h>

#include "kernels/base/error.h"

namespace pooltune {

SharedLibrary::SharedLibrary(const std::string& file)
    : handle_(dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL)) {
  if (handle_ == nullptr) throw MachineError("{}", dlerror());
}

void* SharedLibrary::symbol(const char* name) const {
  void* address = dlsym(handle_, name);
  if (address == nullptr) throw MachineError("{}", dlerror());
  return address;
}

}  // namespace pooltune
