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
  add_test(NAME ${name} COMMAND ${name})
endfunction()

pooltune_add_test(cpu_families_test SOURCES kernels/cpu_families_test.cpp LIBRARIES pooltune_cpu)
