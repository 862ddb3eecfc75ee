# libpooltune: shared with every backend, or static for the CPU alone.
add_library(pooltune_api OBJECT buffer_rules.cpp loaded_table.cpp plan.cpp pooltune.cpp table.cpp)
target_link_libraries(pooltune_api PUBLIC pooltune_config)
pooltune_compile_together(pooltune_api)

add_library(pooltune SHARED devices.cpp)
target_link_libraries(pooltune PRIVATE pooltune_api pooltune_cpu pooltune_gpu)
# It is never unloaded, since OpenMP leaves threads behind that still run its code.
target_link_options(pooltune PRIVATE LINKER:-z,nodelete LINKER:--gc-sections LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(pooltune PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

# One archive, so that a program names one file.
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(OpenMP REQUIRED)
add_library(pooltune_static STATIC devices.cpp
  $<TARGET_OBJECTS:pooltune_api> $<TARGET_OBJECTS:pooltune_config> $<TARGET_OBJECTS:pooltune_cpu> $<TARGET_OBJECTS:pooltune_core>)
target_compile_definitions(pooltune_static PRIVATE
  POOLTUNE_CPU_ONLY $<TARGET_PROPERTY:pooltune_core,INTERFACE_COMPILE_DEFINITIONS>)
target_include_directories(pooltune_static PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(pooltune_static PRIVATE fmt::fmt hwy::hwy OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
set_target_properties(pooltune_static PROPERTIES OUTPUT_NAME pooltune-cpu EXPORT_NAME cpu)

foreach(library pooltune pooltune_static)
  target_include_directories(${library} PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/kernels/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  set_target_properties(${library} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
    ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
endforeach()
add_library(pooltune::pooltune ALIAS pooltune)
add_library(pooltune::cpu ALIAS pooltune_static)
