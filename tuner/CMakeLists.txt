find_package(nlohmann_json 3.10 REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(benchmark REQUIRED)
include(Onnx)

# pooltune_add_library(NAME FOLDERS folders… LIBRARIES targets…): a library of all sources in them.
# tests/test_layers.py holds the folders to their order.
function(pooltune_add_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FOLDERS;LIBRARIES")
  list(TRANSFORM arg_FOLDERS APPEND /*.cpp)
  file(GLOB sources CONFIGURE_DEPENDS ${arg_FOLDERS})
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC ${arg_LIBRARIES})
  target_compile_definitions(${name} PUBLIC POOLTUNE_VERSION="${PROJECT_VERSION}")
  pooltune_compile_together(${name})
endfunction()

# What libpooltune needs too, to read an exported table.
pooltune_add_library(pooltune_config FOLDERS base config results LIBRARIES pooltune_core nlohmann_json::nlohmann_json)
pooltune_add_library(pooltune_verify FOLDERS verify LIBRARIES pooltune_core)
pooltune_add_library(pooltune_import FOLDERS import import/onnx LIBRARIES pooltune_config)
target_link_libraries(pooltune_import PRIVATE pooltune_onnx)
pooltune_add_library(pooltune_measure FOLDERS database worker measure search
  LIBRARIES pooltune_config pooltune_verify pooltune_cpu pooltune_gpu SQLite::SQLite3)
pooltune_add_library(pooltune_tuner FOLDERS report report/html jobs check export
  LIBRARIES pooltune_import pooltune_measure benchmark::benchmark)
foreach(library config import measure tuner)
  pooltune_optimise_lightly(pooltune_${library})
endforeach()

# Only oneDNN's headers are compiled in; its library is loaded at run time.
find_package(dnnl 3 CONFIG QUIET HINTS ${PROJECT_SOURCE_DIR}/.deps/onednn)
if(dnnl_FOUND)
  get_target_property(onednn_library DNNL::dnnl LOCATION)
  get_target_property(onednn_headers DNNL::dnnl INTERFACE_INCLUDE_DIRECTORIES)
  target_include_directories(pooltune_measure SYSTEM PRIVATE ${onednn_headers})
  target_compile_definitions(pooltune_measure PRIVATE POOLTUNE_ONEDNN_LIBRARY="${onednn_library}")
  message(STATUS "oneDNN baseline: ${onednn_library}")
else()
  message(STATUS "oneDNN baseline: not found; scripts/install-onednn adds it")
endif()
