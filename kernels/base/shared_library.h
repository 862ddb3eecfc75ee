#pragma once

#include <string>

namespace pooltune {

// A library loaded at run time, so that one binary starts on machines that lack it. It is never
// unloaded: drivers and thread pools leave threads behind that still run its code.
class SharedLibrary {
 public:
  // Throws MachineError with the loader's reason.
  explicit SharedLibrary(const std::string& file);

  // Throws MachineError if the library lacks the function.
  template <class Function>
  Function* function(const char* name) const {
    return reinterpret_cast<Function*>(symbol(name));
  }

 private:
  void* symbol(const char* name) const;

  void* handle_;
};

}  // namespace pooltune

// Two levels, so that a name which the vendor's header redefines is expanded first.
#define POOLTUNE_QUOTE(name) #name

// A function of `library`, with the type that its header declares.
#define POOLTUNE_IMPORT(library, name) (library).function<decltype(::name)>(POOLTUNE_QUOTE(name))
