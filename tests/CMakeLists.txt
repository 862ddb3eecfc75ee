find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

add_library(pooltune_test_support STATIC support/fenced_tensors.cpp support/generators.cpp support/main.cpp)
target_link_libraries(pooltune_test_support
  PUBLIC pooltune_config pooltune_verify GTest::gtest GTest::gmock rapidcheck)

# pooltune_add_test(NAME SOURCES files… LIBRARIES targets…)
function(pooltune_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE pooltune_test_support ${arg_LIBRARIES})
  pooltune_optimise_lightly(${name})
  add_test(NAME ${name} COMMAND ${name})
endfunction()

pooltune_add_test(cpu_families_test SOURCES kernels/cpu_families_test.cpp LIBRARIES pooltune_cpu)
find_package(OpenMP REQUIRED COMPONENTS CXX)
pooltune_add_test(library_test
  SOURCES library/calls_test.cpp library/guest_test.cpp library/tables_test.cpp
  LIBRARIES pooltune pooltune_cpu OpenMP::OpenMP_CXX)
target_compile_definitions(library_test PRIVATE POOLTUNE_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")

pooltune_add_test(kernels_test
  SOURCES kernels/axis_test.cpp kernels/extremes_test.cpp kernels/reference_test.cpp kernels/schedule_test.cpp
    kernels/values_test.cpp
  LIBRARIES pooltune_cpu)
pooltune_add_test(tuner_test
  SOURCES tuner/config_test.cpp tuner/npy_test.cpp tuner/search_test.cpp
    tuner/succession_test.cpp tuner/verdict_test.cpp
  LIBRARIES pooltune_tuner)

add_library(test_plugin MODULE plugins/test_plugin.cpp)
target_link_libraries(test_plugin PRIVATE pooltune_core)

# Debian's pytest and NumPy belong to the system's Python, which need not be first on the path.
find_program(POOLTUNE_PYTHON python3 HINTS /usr/bin REQUIRED)

foreach(backend reference cpu)
  add_test(NAME conformance_${backend} COMMAND ${POOLTUNE_PYTHON}
    ${CMAKE_CURRENT_SOURCE_DIR}/conformance/run_cases.py $<TARGET_FILE:pooltune_app> --backend ${backend})
endforeach()

file(GLOB cli_tests CONFIGURE_DEPENDS cli/test_*.py)
foreach(file IN LISTS cli_tests)
  cmake_path(GET file STEM name)
  add_test(NAME cli_${name} COMMAND ${POOLTUNE_PYTHON} -B -m pytest ${file})
  set_tests_properties(cli_${name} PROPERTIES ENVIRONMENT POOLTUNE_BUILD=${PROJECT_BINARY_DIR})
endforeach()
set_tests_properties(cli_test_busy PROPERTIES RUN_SERIAL ON)

add_test(NAME layers COMMAND ${POOLTUNE_PYTHON} -B -m pytest ${CMAKE_CURRENT_SOURCE_DIR}/test_layers.py)

# Compiled in every build, so that it keeps working; scripts/fuzz links and runs it.
add_library(fuzz_target OBJECT fuzz/fuzz_parsers.cpp)
target_link_libraries(fuzz_target PUBLIC pooltune_config)
if(POOLTUNE_FUZZ)
  add_executable(fuzz_parsers)
  target_link_libraries(fuzz_parsers PRIVATE fuzz_target -fsanitize=fuzzer)
endif()

add_subdirectory(emulator)
add_subdirectory(gpu)
