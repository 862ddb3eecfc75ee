find_package(fmt REQUIRED)
find_package(OpenMP REQUIRED)
include(SourceHash)

# What every backend is built on.
add_library(pooltune_core STATIC
  api/c_problem.cpp
  base/shared_library.cpp
  problem/axis.cpp
  problem/distance.cpp
  problem/problem.cpp
  problem/sequence.cpp
  problem/tensor.cpp
  problem/traffic.cpp
  problem/window.cpp
  reference/elements.cpp
  reference/reference.cpp
  reference/sampling.cpp
  reference/sequence.cpp
  reference/window.cpp
  schedule/catalog.cpp
  schedule/schedule.cpp
  schedule/space.cpp)
target_include_directories(pooltune_core PUBLIC ${PROJECT_SOURCE_DIR} include)
target_link_libraries(pooltune_core PUBLIC fmt::fmt OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
if(fmt_VERSION VERSION_GREATER_EQUAL 12)
  # Keeps fmt::format in <fmt/core.h>, which older releases compile much faster than <fmt/format.h>.
  target_compile_definitions(pooltune_core PUBLIC FMT_DEPRECATED_HEAVY_CORE)
endif()

add_subdirectory(cpu)
add_subdirectory(gpu)
add_subdirectory(api)
