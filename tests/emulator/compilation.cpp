#include "tests/emulator/compilation.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "tests/emulator/block.h"
#include "tests/emulator/refusal.h"

namespace pooltune::emulator {
namespace {

// Drivers are given an image without its size.
struct Header {
  static constexpr unsigned kMagic = 0x554d4521;

  unsigned magic = kMagic;
  unsigned bytes = 0;
};

std::string contents_of(const std::filesystem::path& path) {
  std::stringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

}  // namespace

int compiler_fingerprint() { return POOLTUNE_EMULATOR_FINGERPRINT; }

void Compilation::compile(std::span<const char* const> options, std::string_view arch_prefix) {
  const std::string wanted = fmt::format("--gpu-architecture={}", arch_prefix);
  require(std::ranges::any_of(options,
                              [&](std::string_view option) { return option.starts_with(wanted); }),
          "no option names an architecture of this vendor");
  std::string name = std::filesystem::temp_directory_path() / "pooltune-emulator-XXXXXX";
  require(mkdtemp(name.data()) != nullptr, "there is no temporary directory to compile in");
  const std::filesystem::path directory = name;
  std::ofstream(directory / "kernel.cpp")
      << source << "\nextern \"C\" EXPORTED const int emulator_block = kBlock;\n";
  const std::string command =
      fmt::format("cd '{}' && {} kernel.cpp -o kernel.so 2>log", name, POOLTUNE_EMULATOR_COMPILE);
  const bool compiled = std::system(command.c_str()) == 0;
  log = contents_of(directory / "log");
  const std::string library = contents_of(directory / "kernel.so");
  std::filesystem::remove_all(directory);
  require(compiled, "the device source does not compile");
  const Header header{.bytes = static_cast<unsigned>(library.size())};
  image = std::string(reinterpret_cast<const char*>(&header), sizeof(header)) + library;
}

// The file stays open, so that no other module is loaded under its name. That name has the process
// number in it, since "self" would mislead a debugger.
Module::Module(const void* image) {
  Header header;
  std::memcpy(&header, image, sizeof(header));
  require(header.magic == Header::kMagic, "the image was not compiled by the emulator");
  file_ = memfd_create("emulated-kernel", MFD_CLOEXEC);
  require(
      write(file_, static_cast<const char*>(image) + sizeof(header), header.bytes) == header.bytes,
      "the image cannot be stored");
  library_ = dlopen(fmt::format("/proc/{}/fd/{}", getpid(), file_).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library_ == nullptr) throw Refusal{Refusal::Kind::invalid, dlerror()};
  *static_cast<EmulatorHooks**>(dlsym(library_, "emulator_hooks")) = &hooks();
  block_ = *static_cast<const int*>(dlsym(library_, "emulator_block"));
}

Module::~Module() {
  dlclose(library_);
  close(file_);
}

Module::Entry Module::entry(const char* name) const {
  void* address = dlsym(library_, name);
  require(address != nullptr, "the module has no such kernel");
  return address;
}

void Module::set_shared_memory(void* memory) const {
  *static_cast<void**>(dlsym(library_, "emulator_shared")) = memory;
}

}  // namespace pooltune::emulator
