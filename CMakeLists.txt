cmake_minimum_required(VERSION 3.22)
project(pooltune VERSION 0.1.0 LANGUAGES C CXX)

option(POOLTUNE_TESTS "Build the tests" ON)
option(POOLTUNE_SANITIZE "Build with ASan and UBSan" OFF)
option(POOLTUNE_UNITY "Compile the files of each library together, which takes a third of the time" ON)
option(POOLTUNE_WERROR "Treat warnings as errors" OFF)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(CompilerSettings)
include(GNUInstallDirs)

# Each uses only those before it.
add_subdirectory(kernels)
add_subdirectory(tuner)
add_subdirectory(library)
add_subdirectory(apps)
include(Install)
include(Packaging)
if(POOLTUNE_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(benchmarks)
endif()
