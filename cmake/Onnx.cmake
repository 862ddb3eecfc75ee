# Defines pooltune_onnx. Debian 12's ONNXConfig.cmake names a file that no package has, which is a
# fatal error, so the libraries are looked up directly.

# Newer releases of Protocol Buffers need Abseil, which only their own package file knows.
find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
  find_package(Protobuf MODULE REQUIRED)
endif()
find_path(POOLTUNE_ONNX_INCLUDE onnx/onnx_pb.h REQUIRED)
find_library(POOLTUNE_ONNX_LIBRARY onnx REQUIRED)
find_library(POOLTUNE_ONNX_PROTO_LIBRARY onnx_proto REQUIRED)

add_library(pooltune_onnx INTERFACE)
target_include_directories(pooltune_onnx SYSTEM INTERFACE ${POOLTUNE_ONNX_INCLUDE})
target_compile_definitions(pooltune_onnx INTERFACE ONNX_NAMESPACE=onnx ONNX_ML=1)
target_link_libraries(pooltune_onnx INTERFACE
  ${POOLTUNE_ONNX_LIBRARY} ${POOLTUNE_ONNX_PROTO_LIBRARY} protobuf::libprotobuf)
