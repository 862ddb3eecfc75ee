find_package(nlohmann_json 3.10 REQUIRED)

add_library(pooltune_config STATIC
  config/problem_json.cpp)
target_link_libraries(pooltune_config PUBLIC pooltune_core nlohmann_json::nlohmann_json)

add_library(pooltune_verify STATIC
  verify/dataset.cpp
  verify/expectation.cpp
  verify/guarded_buffer.cpp
  verify/workbench.cpp)
target_link_libraries(pooltune_verify PUBLIC pooltune_core)
