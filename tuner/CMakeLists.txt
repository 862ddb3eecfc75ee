find_package(nlohmann_json 3.10 REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(benchmark REQUIRED)
include(Onnx)

# pooltune_add_layer(NAME FOLDERS folders… LIBRARIES targets…): a library of all sources in them.
function(pooltune_add_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FOLDERS;LIBRARIES")
  list(TRANSFORM arg_FOLDERS APPEND /*.cpp)
  file(GLOB sources CONFIGURE_DEPENDS ${arg_FOLDERS})
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC ${arg_LIBRARIES})
endfunction()

pooltune_add_layer(pooltune_config FOLDERS config io LIBRARIES pooltune_core nlohmann_json::nlohmann_json)
pooltune_add_layer(pooltune_verify FOLDERS verify LIBRARIES pooltune_core)
pooltune_add_layer(pooltune_import FOLDERS import import/onnx LIBRARIES pooltune_config)
target_link_libraries(pooltune_import PRIVATE pooltune_onnx)
pooltune_add_layer(pooltune_tuner
  FOLDERS check database export jobs measure report report/html search worker
  LIBRARIES pooltune_import pooltune_verify pooltune_cpu pooltune_gpu SQLite::SQLite3 benchmark::benchmark)
target_compile_definitions(pooltune_tuner PUBLIC POOLTUNE_VERSION="${PROJECT_VERSION}")
pooltune_optimise_lightly(pooltune_config)
pooltune_optimise_lightly(pooltune_import)
pooltune_optimise_lightly(pooltune_tuner)

# Only oneDNN's headers are compiled in; its library is loaded at run time.
find_package(dnnl 3 CONFIG QUIET HINTS ${PROJECT_SOURCE_DIR}/.deps/onednn)
if(dnnl_FOUND)
  get_target_property(onednn_library DNNL::dnnl LOCATION)
  get_target_property(onednn_headers DNNL::dnnl INTERFACE_INCLUDE_DIRECTORIES)
  list(TRANSFORM onednn_headers PREPEND -isystem)
  set_source_files_properties(worker/onednn.cpp PROPERTIES
    COMPILE_DEFINITIONS POOLTUNE_ONEDNN_LIBRARY="${onednn_library}"
    COMPILE_OPTIONS "${onednn_headers}")
  message(STATUS "oneDNN baseline: ${onednn_library}")
else()
  message(STATUS "oneDNN baseline: not found; scripts/install-onednn adds it")
endif()
