# The backends need only the vendors' headers to build. Their libraries are loaded at run time.
option(POOLTUNE_CUDA "Build the CUDA backend if its headers are found" ON)
option(POOLTUNE_ROCM "Build the ROCm backend if its headers are found" ON)

file(GLOB device_files CONFIGURE_DEPENDS device/*.cuh)
file(GLOB family_files CONFIGURE_DEPENDS families/*.cpp)

# The device source is compiled at run time, so the program carries it as text.
set(entries "")
foreach(path IN LISTS device_files)
  cmake_path(GET path FILENAME name)
  file(READ ${path} text)
  string(APPEND entries "{\"${name}\", R\"device(${text})device\"},\n")
endforeach()
file(CONFIGURE OUTPUT device_files.inc CONTENT "@entries@" @ONLY)

add_library(pooltune_gpu STATIC
  binding.cpp child_process.cpp compile_cache.cpp families.cpp gpu.cpp gpu_backend.cpp program.cpp
  target.cpp ${family_files})
target_include_directories(pooltune_gpu PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(pooltune_gpu PUBLIC pooltune_core)
pooltune_optimise_lightly(pooltune_gpu)
pooltune_define_source_hash(gpu_backend.cpp ${device_files} ${family_files})

# Each pooltune_*_headers target exists only if that vendor's part is built.
function(pooltune_add_binding name include_dir)
  string(TOUPPER ${name} upper)
  add_library(pooltune_${name}_headers INTERFACE)
  target_include_directories(pooltune_${name}_headers SYSTEM INTERFACE ${include_dir})
  target_sources(pooltune_gpu PRIVATE ${ARGN})
  target_link_libraries(pooltune_gpu PRIVATE pooltune_${name}_headers)
  target_compile_definitions(pooltune_gpu PUBLIC POOLTUNE_HAS_${upper})
  message(STATUS "GPU binding ${name}: ${include_dir}")
endfunction()

set(cuda_search HINTS ENV CUDA_HOME PATHS /usr/local/cuda /opt/cuda PATH_SUFFIXES include)
find_path(POOLTUNE_CUDA_INCLUDE nvrtc.h ${cuda_search})
find_path(POOLTUNE_CUDNN_INCLUDE cudnn.h ${cuda_search})
find_path(POOLTUNE_HIP_INCLUDE hip/hiprtc.h HINTS ENV ROCM_PATH PATHS /opt/rocm PATH_SUFFIXES include)

if(POOLTUNE_CUDA AND EXISTS ${POOLTUNE_CUDA_INCLUDE}/cuda.h)
  pooltune_add_binding(cuda ${POOLTUNE_CUDA_INCLUDE} ../cuda/driver.cpp ../cuda/nvrtc.cpp)
  if(POOLTUNE_CUDNN_INCLUDE)
    pooltune_add_binding(cudnn ${POOLTUNE_CUDNN_INCLUDE} ../cuda/cudnn.cpp)
  endif()
endif()
if(POOLTUNE_ROCM AND POOLTUNE_HIP_INCLUDE)
  pooltune_add_binding(rocm ${POOLTUNE_HIP_INCLUDE} ../rocm/hiprtc.cpp ../rocm/runtime.cpp)
  target_compile_definitions(pooltune_rocm_headers INTERFACE __HIP_PLATFORM_AMD__)
endif()
