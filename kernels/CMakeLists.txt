find_package(fmt REQUIRED)
find_package(OpenMP REQUIRED)
include(SourceHash)

# What every backend is built on.
file(GLOB core_sources CONFIGURE_DEPENDS base/*.cpp problem/*.cpp reference/*.cpp schedule/*.cpp)
add_library(pooltune_core STATIC ${core_sources})
pooltune_compile_together(pooltune_core)
target_include_directories(pooltune_core PUBLIC ${PROJECT_SOURCE_DIR} include)
target_link_libraries(pooltune_core PUBLIC fmt::fmt OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
if(fmt_VERSION VERSION_GREATER_EQUAL 12)
  # Keeps fmt::format in <fmt/core.h>, which older releases compile much faster than <fmt/format.h>.
  target_compile_definitions(pooltune_core PUBLIC FMT_DEPRECATED_HEAVY_CORE)
endif()

add_subdirectory(cpu)
add_subdirectory(gpu)
